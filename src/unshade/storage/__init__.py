"""Writing files safely: whole or not at all, and never over what a user would miss."""
