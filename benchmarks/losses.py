"""The second paper's figures, the margin path, the outlier experiment, and the speed of a fit."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks._report import Targets, table
from tailwise.losses import MarginClassifier, get_loss, loss_ratio, margin_path
from tests.losses.cases import (
    BEST_ERROR,
    degrees_between,
    glm,
    latent_data,
    least_inverse_margins,
    outlier_data,
    separable_data,
    svm,
)

FIGURES = Path(__file__).resolve().parents[1] / "docs" / "figures"
LOSSES = {
    "normal (probit)": {"loss": "probit"},
    "logistic": {"loss": "logistic"},
    "Student-t, ν = 2": {"loss": "student_t", "df": 2},
    "Cauchy": {"loss": "cauchy"},
}


def draw(name: str, curves: dict, **settings: object) -> None:
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for label, (x, y) in curves.items():
        axes.plot(x, y, label=label)
    axes.set(**settings)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=4, frameon=False, columnspacing=1)
    figure.savefig(FIGURES / f"{name}.png", dpi=110)


def paper_figures() -> None:
    t = np.geomspace(0.1, 1e6, 2000)
    ratios = {name: (t, loss_ratio(**loss, a=1e-4, t=t).ratio) for name, loss in LOSSES.items()}
    draw(
        "loss-ratio",
        {name: (t, np.minimum(ratio, 1e20)) for name, (t, ratio) in ratios.items()},
        xscale="log",
        yscale="log",
        ylim=(0.5, 1e12),
        xlabel="margin t",
        ylabel="ℓ(at)/ℓ(t), a = 0.0001",
    )
    t = np.linspace(-4, 30, 500)
    draw(
        "loss-tails",
        {name: (t, get_loss(**loss)(t)) for name, loss in LOSSES.items()},
        yscale="log",
        ylim=(1e-8, 20),
        xlabel="margin t",
        ylabel="ℓ(t) = −log F(t)",
    )


def path(targets: Targets) -> None:
    X, y = separable_data(seed=1)
    losses = {"exponential": {"loss": "exponential"}, "hinge": {"loss": "hinge"}} | LOSSES
    rows, seconds = [], []
    for name, loss in losses.items():
        start = time.process_time()
        result = margin_path(X, y, **loss, intercept=False)
        seconds.append(time.process_time() - start)
        angles = {point.lambda_: point.angle for point in result.path}
        rows.append([name, *(f"{angles[lambda_]:.3f}°" for lambda_ in (1e-4, 1e-16, 1e-100))])
        if (nu := get_loss(**loss).tail_index) is not None:
            miss = degrees_between(result.path[-1].direction, least_inverse_margins(X, y, nu))
            targets.at_most(f"{name}: degrees from the minimiser of Σ margin^−ν", miss, 0.01)
    table(["angle to the max-margin direction", "λ = 1e-4", "1e-16", "1e-100"], rows)
    targets.at_most("slowest margin path on 200 × 2 rows, seconds", max(seconds), 1)


def agreement(targets: Targets) -> None:
    X, y = latent_data(2000, 5, df=3)
    for loss in ("logistic", "probit", "cauchy", "hinge"):
        alpha = 0.01 if loss == "hinge" else 0
        ours = MarginClassifier(loss, alpha=alpha).fit(X, y)
        theirs = svm(X, y, alpha) if loss == "hinge" else glm(X, y, loss)
        gap = np.abs(np.append(ours.coef_, ours.intercept_) - theirs).max()
        peer = "scikit-learn's SVM" if loss == "hinge" else "statsmodels"
        targets.at_most(f"{loss}: largest gap to the coefficients of {peer}", gap, 1e-4)


def outliers(targets: Targets) -> None:
    errors: dict[str, list[float]] = {"logistic": [], "cauchy": []}
    for seed in range(10):
        X, y, error_of = outlier_data(seed)
        for loss, found in errors.items():
            found.append(error_of(MarginClassifier(loss).fit(X, y)))
    table(
        ["error on clean rows, 10 seeds", "least", "greatest"],
        [["best possible", BEST_ERROR, BEST_ERROR]]
        + [[loss, min(found), max(found)] for loss, found in errors.items()],
    )
    excess = max(errors["cauchy"]) - BEST_ERROR
    targets.at_most("Cauchy error above the best possible, worst seed", excess, 0.01)


def speed(targets: Targets) -> None:
    X, y = latent_data(200_000, 20, df=3)
    cauchy = sm.families.Binomial(sm.families.links.Cauchy())
    fits: dict[str, Callable[[], object]] = {
        "tailwise, logistic": lambda: MarginClassifier().fit(X, y),
        "scikit-learn, logistic": lambda: LogisticRegression().fit(X, y),
        "tailwise, Student-t": lambda: MarginClassifier("student_t", df=2.5).fit(X, y),
        "statsmodels, Cauchy GLM": lambda: sm.GLM(y, sm.add_constant(X), cauchy).fit(),
    }
    best = dict.fromkeys(fits, np.inf)
    for _ in range(5):
        for name, fit in fits.items():
            start = time.process_time()
            fit()
            best[name] = min(best[name], time.process_time() - start)
    table(["fit on 200,000 × 20 rows", "CPU seconds"], best.items())
    logistic, scikit_learn, student, statsmodels = best.values()
    targets.at_most("logistic fit, time over scikit-learn's", logistic / scikit_learn, 1.5)
    targets.at_most("Student-t fit, time over statsmodels' Cauchy GLM", student / statsmodels, 1)


def main() -> None:
    paper_figures()
    targets = Targets()
    with threadpool_limits(1):
        for experiment in (path, agreement, outliers, speed):
            experiment(targets)
    targets.show()


if __name__ == "__main__":
    main()
