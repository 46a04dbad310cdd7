"""Getting data ready."""
