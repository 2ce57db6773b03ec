from ._angular import AngularClassifier as AngularClassifier
from ._rank_transformer import RankTransformer as RankTransformer
from ._risk import TailRisk as TailRisk
from ._risk import risk_curve as risk_curve
from ._risk import tail_risk as tail_risk
from ._routed import TailClassifier as TailClassifier
from ._simulate import simulate_logistic as simulate_logistic
