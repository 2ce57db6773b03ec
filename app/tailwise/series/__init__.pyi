from ._fit import SeriesTable as SeriesTable, prepare_series as prepare_series
from ._history import Features as Features, History as History
from ._series import Readings as Readings, Series as Series
