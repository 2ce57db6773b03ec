from ._clock import months_of as months_of
from ._fit import SeriesTable as SeriesTable, prepare_series as prepare_series
from ._history import Features as Features, History as History
from ._series import Readings as Readings, Series as Series
from .levels._function import return_levels as return_levels
from .levels._report import report_levels as report_levels
