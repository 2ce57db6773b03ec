from ._frames import match_frame as match_frame, with_codes as with_codes
from ._pretrained import Pretrained as Pretrained, damaged as damaged
from ._read import open_base_model as open_base_model, read_base_model as read_base_model
from ._tables import match_table as match_table, of_stored as of_stored
