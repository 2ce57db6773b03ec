from ._bins import Bins as Bins
from ._card import make_card as make_card, recorded as recorded, stated_in as stated_in
from ._counts import RowCounts as RowCounts
from ._evaluate import (
    evaluate as evaluate,
    read_targets as read_targets,
    require_comparable as require_comparable,
)
from ._fit import fit_model as fit_model, read_training as read_training
from ._model import NUMBER_BYTES as NUMBER_BYTES, Encoded as Encoded, Model as Model
from ._overlap import UNFAIR as UNFAIR, Overlap as Overlap
