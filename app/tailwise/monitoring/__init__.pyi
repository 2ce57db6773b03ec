from ._drift import drift as drift
from ._live_drift import LiveDrift as LiveDrift, LiveScores as LiveScores
from ._outcomes import add_outcomes as add_outcomes
from ._performance import performance as performance
from ._recorder import DROP_REASONS as DROP_REASONS, Recorder as Recorder
from ._records import Served as Served, record_now as record_now
from ._shadow import Shadow as Shadow
