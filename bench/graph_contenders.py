"""The contenders of the graph methods' cases. Each makes its own input, in its own process."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import subspace_angles
from scipy.stats import spearmanr
from sklearn import datasets, manifold
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

import lowdim
from fashion import fashion_mnist
from lowdim import reference
from measure import Job
from real_data import labelled

Array = NDArray[Any]
NEIGHBORS = 12
JUDGED_ROWS = 200_000


def r_squared(Y: Array, truth: Array) -> float:
    """Of the true coordinate that an affine function of the map explains worst."""
    Y, truth = Y[:JUDGED_ROWS], truth[:JUDGED_ROWS]
    basis = np.c_[np.ones(len(Y)), Y / np.ptp(Y, axis=0)]
    rest = truth - basis @ np.linalg.lstsq(basis, truth)[0]
    return float((1 - rest.var(axis=0) / truth.var(axis=0)).min())


def _tapkee(X: Array) -> Array:
    import tapkee

    columns = np.asfortranarray(X.T)
    return np.asarray(tapkee.embed(columns, method="lle", num_neighbors=NEIGHBORS))


def _mapper(name: str, parameters: dict[str, Any]) -> Callable[[Array], Array]:
    """`name` is "tapkee", or a class of "lowdim", "sklearn" or "reference"."""
    if name == "tapkee":
        return _tapkee
    owner, kind = name.split(".")
    module = {"lowdim": lowdim, "sklearn": manifold, "reference": reference}[owner]
    usual = {} if owner == "lowdim" else {"n_neighbors": NEIGHBORS}
    return lambda X: getattr(module, kind)(**usual | parameters).fit_transform(X)


def unroll(name: str, parameters: dict[str, Any], n_rows: int, noise: float = 0) -> Job:
    X, truth = lowdim.datasets.swiss_roll(n_rows, noise=noise, random_state=0)
    truth = truth[:JUDGED_ROWS].copy()
    mapper = _mapper(name, parameters)
    return Job(lambda: mapper(X), lambda Y: {"R²": r_squared(Y, truth)})


def unroll_beside_standard(name: str, parameters: dict[str, Any], n_rows: int) -> Job:
    """Also takes the largest angle to the subspace that lowdim's standard LLE spans."""
    job = unroll(name, parameters, n_rows)

    def judge(Y: Array) -> dict[str, Any]:
        plain = {"method": "standard", "whiten": False, "n_landmarks": None}
        ours = unroll("lowdim.AffineLLE", plain, n_rows).run()
        return {**job.judge(Y), "Angle": float(subspace_angles(Y - Y.mean(axis=0), ours).max())}

    return Job(job.run, judge)


def first_mode(name: str, parameters: dict[str, Any], n_rows: int) -> Job:
    X, truth = lowdim.datasets.swiss_roll(n_rows, random_state=0)
    mapper = _mapper(name, parameters)
    return Job(lambda: mapper(X), lambda Y: {"ρ": abs(float(spearmanr(Y[:, 0], truth[:, 0])[0]))})


def unroll_samples(name: str, parameters: dict[str, Any], n_rows: int, shear: float = 0) -> Job:
    """Ten samples of the roll, sheared by x += s y and then z += s x / 2."""
    rolls = [lowdim.datasets.swiss_roll(n_rows, random_state=seed) for seed in range(10)]
    for X, _ in rolls:
        X[:, 0] += shear * X[:, 1]
        X[:, 2] += shear / 2 * X[:, 0]
    mapper = _mapper(name, parameters)

    def judge(maps: list[Array]) -> dict[str, Any]:
        scores = [r_squared(Y, truth) for Y, (_, truth) in zip(maps, rolls, strict=True)]
        return {"Median R²": float(np.median(scores)), "Worst R²": min(scores)}

    return Job(lambda: [mapper(X) for X, _ in rolls], judge)


def _accuracy(Y: Array, labels: Array) -> dict[str, Any]:
    return {"5-NN accuracy": float(cross_val_score(KNeighborsClassifier(5), Y, labels).mean())}


def map_images(name: str, parameters: dict[str, Any], data: str, n_rows: int) -> Job:
    X, labels = (
        fashion_mnist(n_rows) if data == "fashion" else datasets.load_digits(return_X_y=True)
    )
    mapper = _mapper(name, parameters)
    return Job(lambda: mapper(X), lambda Y: _accuracy(Y, labels))


def map_real_rows(name: str, parameters: dict[str, Any], data: str, n_rows: int) -> Job:
    X, labels = labelled(data, n_rows)
    mapper = _mapper(name, parameters)
    return Job(lambda: mapper(X), lambda Y: _accuracy(Y, labels))


def map_all_images(n_rows: int) -> Job:
    """A solve that does not converge fails the run."""
    warnings.simplefilter("error", ConvergenceWarning)
    return map_images("lowdim.AffineLLE", {"n_landmarks": None}, "fashion", n_rows)


def search_images_by_scikit_learn(n_rows: int) -> Job:
    X = fashion_mnist(n_rows)[0]
    return Job(lambda: NearestNeighbors(n_neighbors=NEIGHBORS).fit(X).kneighbors())
