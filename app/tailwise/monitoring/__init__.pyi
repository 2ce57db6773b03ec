from ._drift import LiveDrift as LiveDrift, LiveScores as LiveScores, drift as drift
from ._outcomes import add_outcomes as add_outcomes
from ._performance import performance as performance
from ._recorder import DROP_REASONS as DROP_REASONS, Recorder as Recorder
from ._records import Served as Served, record_now as record_now
from ._shadow import Shadow as Shadow
