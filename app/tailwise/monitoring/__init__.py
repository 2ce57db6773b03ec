"""Watching a live model: drift from counts, recorded predictions, outcomes and a shadow. Internal.

A request leaves a ``Served``, which the ``Recorder`` holds in memory and writes to the registry.
The ``Shadow`` scores the same request again, later and in another process.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
