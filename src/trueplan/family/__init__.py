"""Which resources live inside which, and what a delete does to them."""
