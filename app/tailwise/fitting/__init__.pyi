from ._choose_k import count_k as count_k
from ._diagnostics import describe_tails as describe_tails, describe_target as describe_target
from ._extrapolation import ExtrapolationTrial as ExtrapolationTrial
from ._held_out import held_out_forest as held_out_forest
from ._inputs import (
    Monotone as Monotone,
    Tails as Tails,
    by_position as by_position,
    check_groups as check_groups,
    check_monotone as check_monotone,
    check_table as check_table,
    check_tails as check_tails,
    check_weights as check_weights,
    column_names as column_names,
    is_fitted as is_fitted,
    side_names as side_names,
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
from ._notices import about_training as about_training
from ._objective import (
    Candidate as Candidate,
    CrossFitted as CrossFitted,
    Learner as Learner,
    Objective as Objective,
)
from ._pareto import tail_depth as tail_depth
from ._rank_transformer import RankTransformer as RankTransformer
from ._results import (
    HeldOut as HeldOut,
    LossByK as LossByK,
    Predictions as Predictions,
    Regions as Regions,
)
from ._routed import Method as Method, fit_routed as fit_routed, routed_scores as routed_scores
from ._scaled_logistic import ScaledLogistic as ScaledLogistic
from ._simulate import simulate_logistic as simulate_logistic
from ._stacking import least_squares_weights as least_squares_weights
from ._threads import prediction_threads as prediction_threads, serial_blas as serial_blas
from ._training import Training as Training
from ._training_rows import TrainingRows as TrainingRows
from ._weights import fit_with_weights as fit_with_weights
