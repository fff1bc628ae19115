"""Resource Manager's vocabulary: resource IDs and locations."""
