from ._inspect import inspect as inspect
from ._limits import Limits as Limits
from ._prepare import (
    TrainingTable as TrainingTable,
    encode_columns as encode_columns,
    prepare as prepare,
)
from ._schema import Schema as Schema
from ._table import Table as Table, fold_name as fold_name, positions_by_name as positions_by_name
from .columns._arrangement import Arrangement as Arrangement, arrange as arrange
from .columns._codes import read_codes as read_codes, without_codes as without_codes
from .columns._column import Column as Column
from .columns._effects import Outcomes as Outcomes
from .columns._levels import (
    MAX_LEVELS as MAX_LEVELS,
    code_of as code_of,
    has_same_values as has_same_values,
    key_of as key_of,
    read_levels as read_levels,
)
from .columns._missing import (
    NO_NUMBER as NO_NUMBER,
    NO_VALUE as NO_VALUE,
    markers_by_column as markers_by_column,
)
from .columns._numbers import read_numbers as read_numbers
from .columns._plan import BaseInput as BaseInput, Plan as Plan
from .columns._row_ids import ids_of_rows as ids_of_rows, read_ids as read_ids
from .columns._sampling import (
    about_unlabelled as about_unlabelled,
    about_weightless as about_weightless,
    read_weights as read_weights,
)
from .columns._target import (
    TableTask as TableTask,
    Target as Target,
    TargetColumn as TargetColumn,
    find_target as find_target,
)
from .columns._time_order import holds_dates as holds_dates
from .columns._times import read_moments as read_moments
from .columns._totals import without_totals as without_totals
from .formats._json import (
    as_unicode as as_unicode,
    is_json_document as is_json_document,
    parse_json as parse_json,
    rows_and_options as rows_and_options,
)
from .formats._objects import read_object as read_object
from .formats._read import (
    Source as Source,
    iter_tables as iter_tables,
    read_table as read_table,
    unpacked_size as unpacked_size,
)
from .formats._rows import load_rows as load_rows, save_rows as save_rows
from .formats._text import text_codec as text_codec
from .formats._write import Coded as Coded, TableWriter as TableWriter, encode_table as encode_table
