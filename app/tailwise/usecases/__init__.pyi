from ._catalog import Catalog as Catalog
from ._context import (
    Context as Context,
    limits_of as limits_of,
)
from ._cost import (
    check_prediction_size as check_prediction_size,
    evaluation_bytes as evaluation_bytes,
    integration_seconds as integration_seconds,
)
from ._demo import ensure_demo as ensure_demo
from ._diagnose import (
    card_in as card_in,
    inspect as inspect,
    loss_ratio as loss_ratio,
    margin_path as margin_path,
    return_levels as return_levels,
)
from ._evaluate import evaluate as evaluate
from ._fit import check_base_model as check_base_model, fit_here as fit_here
from ._plan import check_learners as check_learners, plan_fit as plan_fit, spool as spool
from ._predict import (
    Scored as Scored,
    answer as answer,
    predict as predict,
    predict_numbers as predict_numbers,
    read_rows as read_rows,
)
from ._store import Store as Store, copy_store as copy_store, opened_traffic as opened_traffic
from ._submission import Submission as Submission, merged as merged
from .batch._file import score_file as score_file
from .batch._folder import score_folder as score_folder
from .workers._runner import Runner as Runner
from .workers._worker import Worker as Worker, fault_fields as fault_fields
