"""The findings of decompositions and of outlooks, in plain sentences."""
