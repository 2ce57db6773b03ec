"""Classes, by the Brier score: two with ``Binary``, and up to 32 with ``Multiclass``.

With two classes, the one output of a scorer is the probability of the positive class. With more,
the outputs are the probability of each. Forests and neighbours then vote among all the classes, and
the linear members are multinomial. Boosting and margin learners fit each class against the rest.
The bulk forest has twice the trees of a binary one, since each class has fewer rows.
"""
