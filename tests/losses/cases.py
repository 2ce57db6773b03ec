"""Simulated tables, and answers from outside the package, for the tests and the benchmark."""

import numpy as np
import statsmodels.api as sm
from scipy import optimize, special
from sklearn.svm import SVC

# Two unit Gaussians whose means lie 3 apart.
BEST_ERROR = float(special.ndtr(-1.5))

ALL_LOSSES = [
    ("exponential", None),
    ("logistic", None),
    ("hinge", None),
    ("probit", None),
    ("cauchy", None),
    ("student_t", 3),
]


def latent_data(n, d, *, df, seed=0):
    """Gaussian columns, labelled by a hyperplane plus Student-t noise (logistic if df is None)."""
    rng = np.random.default_rng(seed)
    X, beta = rng.normal(size=(n, d)), rng.normal(size=d)
    noise = rng.logistic(size=n) if df is None else rng.standard_t(df, size=n)
    return X, (3 * X @ beta / np.linalg.norm(beta) + 0.5 + noise > 0).astype(int)


def separable_data(seed, n=200, d=2):
    """Gaussian rows on both sides of a gap through the origin, labelled ±1."""
    rng = np.random.default_rng(seed)
    X, normal = rng.normal(size=(n, d)), rng.normal(size=d)
    normal /= np.linalg.norm(normal)
    y = np.sign(X @ normal)
    return X + 0.3 * y[:, None] * normal, y


def outlier_data(seed, n=2000, d=5, distance=20):
    """Two Gaussians, with 2% of the rows moved far into the other class's side.

    Also returns a function that gives a linear model's exact error on clean rows.
    """
    rng = np.random.default_rng(seed)
    axis, across = np.linalg.qr(rng.normal(size=(d, 2)))[0].T
    y = rng.choice([-1, 1], n)
    X = rng.normal(size=(n, d)) + 1.5 * y[:, None] * axis
    X[: n // 50] += distance * (axis + across)
    y[: n // 50] = -1

    def error_of(model):
        beta, b = model.coef_[0], model.intercept_[0]
        margins = (1.5 * beta @ axis + np.array([b, -b])) / np.linalg.norm(beta)
        return float(special.ndtr(-margins).mean())

    return X, y, error_of


def glm(X, y, loss, weights=None):
    """statsmodels' coefficients, with the intercept last."""
    links = sm.families.links
    link = {"logistic": links.Logit, "probit": links.Probit, "cauchy": links.Cauchy}[loss]()
    design = sm.add_constant(X, prepend=False)
    model = sm.GLM(y, design, sm.families.Binomial(link), freq_weights=weights)
    return model.fit(tol=1e-12).params


def svm(X, y, alpha):
    """scikit-learn's coefficients, with the intercept last."""
    model = SVC(kernel="linear", C=1 / (2 * alpha * len(y)), tol=1e-9).fit(X, y)
    return np.append(model.coef_, model.intercept_)


def least_inverse_margins(X, y, nu, p=2):
    """The direction in the plane that minimises Σ margin^−ν, by a search over its angle."""

    def unit(angle):
        direction = np.array([np.cos(angle), np.sin(angle)])
        return direction / np.linalg.norm(direction, p)

    def cost(angle):
        margins = y * (X @ unit(angle))
        return special.logsumexp(-nu * np.log(margins)) if margins.min() > 0 else np.inf

    grid, spacing = np.linspace(0, 2 * np.pi, 720, retstep=True)
    rough = min(grid, key=cost)
    found = optimize.minimize_scalar(
        cost, bounds=(rough - spacing, rough + spacing), options={"xatol": 1e-10}
    )
    return unit(found.x)


def degrees_between(u, v):
    """The angle between two directions in the plane."""
    return abs(np.angle(complex(*u) / complex(*v), deg=True))
