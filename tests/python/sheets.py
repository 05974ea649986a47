"""Inputs with known flat coordinates, and measures of how well a map recovers them."""

import numpy as np
from scipy.linalg import subspace_angles
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from lowdim.datasets import swiss_roll


def roll(n_rows=1000, seed=0, noise=0.0):
    return swiss_roll(n_rows, noise=noise, random_state=seed)


def even_roll(n_rows=1000, seed=0):
    """A shorter roll, sampled evenly by area."""
    rng = np.random.default_rng(seed)
    turns = np.linspace(1.5 * np.pi, 4 * np.pi, 2000)
    lengths = (turns * np.hypot(1, turns) + np.arcsinh(turns)) / 2
    T = rng.uniform([lengths[0], 0], [lengths[-1], 25], (n_rows, 2))
    turn = np.interp(T[:, 0], lengths, turns)
    return np.c_[turn * np.cos(turn), T[:, 1], turn * np.sin(turn)], T


def grid(n_along, n_across, bend=0.0):
    """A regular grid on a 10 × 10 sheet, bent across its lines by `bend` radians a unit."""
    u, v = np.meshgrid(np.linspace(0, 10, n_along), np.linspace(0, 10, n_across))
    u, v = u.ravel(), v.ravel()
    if bend:
        return np.c_[u, np.sin(bend * v) / bend, np.cos(bend * v) / bend], np.c_[u, v]
    return np.c_[u, v, 0.3 * u - 0.2 * v], np.c_[u, v]


def sheared(X, amount):
    return (
        X
        @ np.array([[1, 0, 0], [amount, 1, 0], [0, 0, 1]])
        @ np.array([[1, 0, amount / 2], [0, 1, 0], [0, 0, 1]])
    )


def lifted(X, n_columns, seed=0):
    """The same rows, turned into more columns."""
    return X @ np.linalg.qr(np.random.default_rng(seed).normal(size=(n_columns, X.shape[1])))[0].T


def r_squared(Y, T):
    """Of the true coordinate that an affine function of the map explains worst."""
    basis = np.c_[np.ones(len(Y)), (Y - Y.mean(axis=0)) / np.ptp(Y, axis=0)]
    rest = T - basis @ np.linalg.lstsq(basis, T, rcond=None)[0]
    return (1 - rest.var(axis=0) / T.var(axis=0)).min()


def angle(A, B):
    return subspace_angles(A - A.mean(axis=0), B - B.mean(axis=0)).max()


def with_signs_of(Y, model):
    return Y * np.sign((Y * model).sum(axis=0))


def accuracy(Y, labels):
    return cross_val_score(KNeighborsClassifier(5), Y, labels).mean()
