from ._backtest import backtest as backtest
from ._balance import balance as balance
from ._directions import directions as directions
from ._levels import return_levels as return_levels, thresholds as thresholds
from ._losses import loss_ratio as loss_ratio, margin_path as margin_path
from ._overall import calibration as calibration, cutoffs as cutoffs
from ._overview import overview as overview
from ._quantiles import coverage as coverage, exceedance as exceedance
from ._reasons import importance as importance, reasons as reasons
from ._risk import k_curve as k_curve, risk as risk
from ._tails import tails as tails
