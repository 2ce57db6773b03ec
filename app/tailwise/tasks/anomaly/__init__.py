"""No labels. The one output of the scorer says how strange a row is.

The score is max(max(near, far) + size, Mahalanobis).

* Near is the mean L1 distance to the 2 nearest kept rows. It catches a row where none has been.
* Far is the distance that takes in 2.5% of the first 1,024 kept rows. It catches a small cluster of
  anomalies that was in the training table.
* Size is the sum of the log ranks. It catches a row that is too large.
* Mahalanobis is the distance of the columns' logarithms under their correlations. It catches
  columns that part from their usual dependence, and an amount that is far too small.

Each of the last three is weighted against those before it, to a multiple of 1, 0.7 and 0.65 at a
high quantile of the kept rows. A model keeps a random 4,096 rows, or down to 512 of a wide table,
and 400 ranks on each side of a column, so neither its file nor its time grows with the table.

For the p-values, up to 100,000 training rows are each scored without their own fold of ten. A fold
never splits a group, and in time order each row of the later half is scored from its past.
"""
