"""The findings of `lost-child` and `blocked-delete`."""
