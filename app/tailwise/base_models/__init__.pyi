from ._frames import FrameClassifier as FrameClassifier
from ._matching import (
    match_array as match_array,
    match_table as match_table,
    of_stored as of_stored,
    with_text_as_categories as with_text_as_categories,
)
from ._missing import settle_missing as settle_missing
from ._options import check_options as check_options
from ._pretrained import Pretrained as Pretrained, damaged as damaged
from ._read import open_base_model as open_base_model, read_base_model as read_base_model
