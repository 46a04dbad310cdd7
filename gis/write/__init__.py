"""Writing outputs without harming anything else."""
