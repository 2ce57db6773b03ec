"""Several classes. The outputs of a scorer are the probability of each.

Forests and neighbours vote among all the classes, and the linear members are multinomial. Boosting
and margin learners fit each class against the rest. The bulk forest has twice the trees of a binary
one, since each class has fewer rows.
"""
