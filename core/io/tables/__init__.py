"""Reading index tables from text, in the layouts that users have."""
