"""What rules work on. A live provider call and an entry of a plan file become the same values."""
