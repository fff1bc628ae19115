"""An imitation of Azure Resource Manager over any store. The sandbox is built on it."""
