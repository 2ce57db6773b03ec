"""Forecasting: from a table in time order to a table of past values. Internal.

A ``Series`` is stored with its model. It reads a table into ``Readings``, which a ``History`` puts
in time order. The history gives each row's features, which any task then takes as it would a plain
table's, and its ``core.forecasts.SeriesRows``.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
