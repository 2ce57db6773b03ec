"""A numeric target: a whole predictive distribution for each row.

The model blends three members, and on extreme rows a fourth that trains on the largest. A member
works on z = sinh(p · u) / p for p = 0, ½ or 1, where u = asinh(y / unit) and the unit is a quarter
of the target's median size. The members' quantiles of u are averaged, with the weights that give
the least held-out pinball loss. A member has these parts.

* A location: a ridge regression on the 128 columns that go most with the target, transformed alike,
  in which noisy rows and outliers count less; then any networks that help, and extra trees, on the
  residuals. A user's own learner predicts z instead, with p = ½ if the target is never negative,
  and else p = 1.
* A scale: a gamma regression for the size of the residuals on each side, and trees that correct it.
* A law of the standardised residuals: empirical, with a generalised Pareto tail over about the
  outer tenth on each side. For p = 0 that is no heavier than exponential, a power law in y.
* The chance of another value than a floor or a zero: a logistic regression, corrected by trees.

Counts are modelled less a uniform jitter, and rounded up.

``_fit.py`` has the steps around that blend. Targets at a limit are completed first. Afterwards the
tails are reshaped, the means are balanced, and any rate or base model sets each row's mean.
"""
