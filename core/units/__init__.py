"""What a variable's units say of it."""
