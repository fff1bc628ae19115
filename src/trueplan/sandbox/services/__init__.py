"""Your own services. A `Behaviour` in a file here takes the place of the built-in one for its type."""
