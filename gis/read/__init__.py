"""From files to dated stacks, tables and chosen cells."""
