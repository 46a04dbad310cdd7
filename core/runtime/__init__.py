"""How work is cut up, held, reported and limited."""
