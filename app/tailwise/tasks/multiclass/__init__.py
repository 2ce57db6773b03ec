"""Several classes. The outputs of a scorer are the probability of each."""
