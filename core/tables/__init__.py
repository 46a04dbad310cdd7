"""Tables of series: reading them as people save them, and joining them to stacks."""
