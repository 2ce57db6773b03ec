"""Two classes. The one output of a scorer is the probability of the positive class."""
