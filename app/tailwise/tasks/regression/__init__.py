"""A numeric target: a whole predictive distribution for each row."""
