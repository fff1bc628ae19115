"""Resource IDs, and the few reads that trueplan makes of Azure."""
