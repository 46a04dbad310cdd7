"""What all algorithms are built from."""
