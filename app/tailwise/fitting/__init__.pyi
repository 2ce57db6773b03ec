from ._choose_k import count_k as count_k
from ._diagnostics import describe_tails as describe_tails, describe_target as describe_target
from ._estimator import (
    RadialEstimator as RadialEstimator,
    RoutedEstimator as RoutedEstimator,
    is_whole_model as is_whole_model,
)
from ._extrapolation import COMPARISONS as COMPARISONS, ExtrapolationTrial as ExtrapolationTrial
from ._held_out import Progress as Progress, held_out_forest as held_out_forest
from ._inputs import (
    Monotone as Monotone,
    Tails as Tails,
    check_groups as check_groups,
    check_table as check_table,
    check_weights as check_weights,
    column_names as column_names,
    is_fitted as is_fitted,
)
from ._intervals import (
    FEW_OF_A_CLASS as FEW_OF_A_CLASS,
    FEW_ROWS as FEW_ROWS,
    Difference as Difference,
    Estimate as Estimate,
    Sample as Sample,
    effective_size as effective_size,
    has_skill as has_skill,
)
from ._objective import (
    Candidate as Candidate,
    CrossFitted as CrossFitted,
    Learner as Learner,
    Objective as Objective,
    weight_arguments as weight_arguments,
)
from ._pareto import tail_depth as tail_depth
from ._rank_transformer import RankTransformer as RankTransformer
from ._results import (
    HeldOut as HeldOut,
    LossByK as LossByK,
    Predictions as Predictions,
    Regions as Regions,
)
from ._scaled_logistic import ScaledLogistic as ScaledLogistic
from ._simulate import simulate_logistic as simulate_logistic
from ._stacking import least_squares_weights as least_squares_weights
from ._threads import serial_blas as serial_blas
from ._training import Training as Training
from ._training_rows import TrainingRows as TrainingRows
