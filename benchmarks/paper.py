"""Section 4 of Jalalzai, Clémençon and Sabourin (2018): python -m benchmarks.paper [ECOLI.csv]

Algorithm 1 beside the same learner on the raw columns, on ever more extreme test rows. The figures
go to docs/figures/. ECOLI.csv has a header, an id, seven measurements and the class; without it,
only the simulation runs.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from benchmarks._report import Targets, table
from tailwise import AngularClassifier, simulate_logistic, tail_risk

FIGURES = Path(__file__).parents[1] / "docs" / "figures"

K = 100
KAPPAS = np.arange(100, 25, -5) / 100
LEARNERS = {
    "forest": lambda seed: RandomForestClassifier(200, random_state=seed),
    "k-NN": lambda seed: KNeighborsClassifier(5),
}
BLUE, ORANGE = "#0072b2", "#e69f00"


def logistic_splits():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        yield *simulate_logistic(10_000, seed=rng), *simulate_logistic(100_000, seed=rng)


def ecoli_splits(path):
    cells = np.loadtxt(path, str, delimiter=",", skiprows=1)
    X, y = cells[:, 1:-1].astype(float), cells[:, -1] == "im"
    for seed in range(30):
        X_train, X_test, y_train, y_test = train_test_split(
            X, y, test_size=1 / 3, random_state=seed
        )
        yield X_train, y_train, X_test, y_test


def experiment(splits):
    """For each learner, the errors [2, splits, kappas] of Algorithm 1 and of the plain model."""
    errors = {name: [] for name in LEARNERS}
    for seed, (X, y, X_test, y_test) in enumerate(splits):
        for name, learner in LEARNERS.items():
            angular = AngularClassifier(learner(seed), k=K).fit(X, y)
            plain = learner(seed).fit(X, y)
            far = angular.region(X_test) == "extreme"
            risk = tail_risk(angular, X_test[far], y_test[far], plain=plain, kappas=KAPPAS)
            errors[name].append([risk.error, risk.plain_error])
    return {name: np.swapaxes(runs, 0, 1) for name, runs in errors.items()}


def summary(results):
    """Mean errors at both ends of the curve, with their standard errors."""
    for data, errors in results.items():
        for learner, (angular, plain) in errors.items():
            ends = [runs[:, end] for end in (0, -1) for runs in (plain, angular)]
            cells = [f"{e.mean():.3f} ± {e.std(ddof=1) / len(e) ** 0.5:.3f}" for e in ends]
            yield data, learner, *cells


def draw_errors(data, errors):
    """The paper's figures 4 and 5."""
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (learner, (angular, plain)) in zip(panels, errors.items(), strict=True):
        boxes = ("raw columns", plain, ORANGE, 0.01), ("Algorithm 1", angular, BLUE, -0.01)
        for label, runs, colour, shift in boxes:
            axes.boxplot(
                runs,
                positions=KAPPAS + shift,
                widths=0.016,
                label=label,
                manage_ticks=False,
                patch_artist=True,
                boxprops={"facecolor": colour, "linewidth": 0.5},
                medianprops={"color": "black"},
                flierprops={"markersize": 2, "markeredgecolor": colour},
            )
        axes.set(title=f"{data}, {learner}", xlim=(1.04, 0.26))
        axes.set_xlabel("share of the extreme test rows, largest first")
        axes.grid(axis="y", alpha=0.3)
    panels[0].set_ylabel("test error")
    panels[0].set_ylim(bottom=0)
    panels[0].legend(loc="upper left")
    figure.savefig(FIGURES / f"paper-{data.lower()}.png", dpi=90)


def draw_regions():
    """The paper's figures 1 to 3: a sample in two dimensions, its extreme region and its cones."""
    X, y = simulate_logistic(10_000, d=2)
    model = AngularClassifier("knn", k=K).fit(X, y)
    ranks = model.angle(X) * model.radius(X)[:, None]
    edge = 4 * model.threshold_

    figure = Figure(figsize=(10, 4.2), layout="constrained")
    sample, cones = figure.subplots(1, 2)
    for label, colour, name in ((1, ORANGE, "δ = 0.5"), (0, BLUE, "δ = 0.1")):
        sample.scatter(*X[y == label].T, s=6, color=colour, label=name, linewidths=0)
        cones.scatter(*ranks[y == label].T, s=10, color=colour, linewidths=0, zorder=2)
    sample.set(title="Training rows", xscale="log", yscale="log", xlabel="$x_1$", ylabel="$x_2$")
    sample.legend(markerscale=2)

    # The quantile at 1 - 1/v has rank v.
    levels = np.linspace(1, edge, 400)
    grid = np.stack(np.meshgrid(*np.quantile(X, 1 - 1 / levels, axis=0).T), -1).reshape(-1, 2)
    classes = np.ma.masked_where(model.region(grid) == "bulk", model.predict(grid))
    classes = classes.reshape(len(levels), -1)
    cones.contourf(levels, levels, classes, [-0.5, 0.5, 1.5], colors=[BLUE, ORANGE], alpha=0.2)
    cones.axline((0, model.threshold_), slope=-1, color="black", linewidth=1, label="threshold")
    cones.set(xlim=(0, edge), ylim=(0, edge), xlabel="$V_1$", ylabel="$V_2$")
    cones.set_title("Their ranks, and the cones of k-NN")
    cones.legend(loc="upper left")
    figure.savefig(FIGURES / "paper-regions.png", dpi=90)


def main(ecoli=None):
    results = {"Logistic": experiment(logistic_splits())}
    if ecoli:
        results["Ecoli"] = experiment(ecoli_splits(ecoli))
    else:
        print("Ecoli is left out; give its file as the argument.\n")
    header = [f"{model}, κ = {kappa}" for kappa in (1, 0.3) for model in ("plain", "Algorithm 1")]
    table(["data", "learner", *header], summary(results))

    FIGURES.mkdir(parents=True, exist_ok=True)
    draw_regions()
    for data, errors in results.items():
        draw_errors(data, errors)

    targets = Targets()
    angular, plain = results["Logistic"]["forest"].mean(axis=1)
    for end in (0, -1):
        name = (
            f"logistic data, κ = {KAPPAS[end]:g}: the angular forest's error over the plain one's"
        )
        targets.at_most(name, angular[end] / plain[end], 0.6)
    targets.show()


if __name__ == "__main__":
    main(*sys.argv[1:])
