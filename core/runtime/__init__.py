"""How work is cut into blocks, where those are stored, and how it is reported and limited."""
