"""Problems of clustering with known answers, and the score of a clustering."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import make_swiss_roll
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier

import lowdim
from real_data import labelled

#: Rows, their reference labellings, in which 0 marks noise, and the metric.
Problem = tuple[Any, Any, str]

CLOUDS: dict[str, Callable[[Any, int], Any]] = {
    "Normal, 2 columns": lambda rng, n: rng.normal(size=(n, 2)),
    "Normal, 20 columns": lambda rng, n: rng.normal(size=(n, 20)),
    "Uniform cube": lambda rng, n: rng.random((n, 3)),
    "Log-normal, 5 columns": lambda rng, n: rng.lognormal(size=(n, 5)),
    "Log-normal, 20 columns": lambda rng, n: rng.lognormal(size=(n, 20)),
    "Long, in 30 columns of noise": lambda rng, n: rng.normal(size=(n, 30)) * [10, *[1] * 29],
    "Swiss roll": lambda rng, n: make_swiss_roll(n, random_state=rng.integers(1000))[0],
}


def codes(labels: Any) -> Any:
    return np.unique(labels, return_inverse=True)[1] + 1


def labelled_sets(folder: Path, quick: bool) -> list[tuple[str, Any, Any]]:
    """A file NAME.npz of `X` and `y` in the folder replaces that set. Banking77 needs one."""
    sets = []
    for name in ["digits", "cells", "text", "banking", "fashion"][: 2 if quick else 5]:
        path = folder / f"{name}.npz"
        if path.exists() or name != "banking":
            X, y = map(np.load(path).get, "Xy") if path.exists() else labelled(name, 15_000)
            sets.append((name, X.astype(np.float32), codes(y) - 1))
    return sets


def suites(folder: Path, quick: bool) -> dict[str, list[Problem]]:
    """The suites that the folder has.

    shapes.npz and tables.npz hold `SET/X` and `SET/labels`. short-texts.csv.gz has the columns
    `set`, `label` and `text`; the vectors of a set are read from SET.npz if that is there.
    """
    found: dict[str, list[Problem]] = {}
    for name in ("shapes", "tables"):
        if (path := folder / f"{name}.npz").exists():
            arrays = np.load(path)
            keys = sorted({key.split("/")[0] for key in arrays})[:: 8 if quick else 1]
            found[name.title()] = [
                (arrays[f"{key}/X"].astype(float), arrays[f"{key}/labels"], "euclidean")
                for key in keys
            ]
    if (path := folder / "short-texts.csv.gz").exists() and not quick:
        import pandas

        found["Short texts"] = []
        for name, part in pandas.read_csv(path).groupby("set"):
            kept, texts = folder / f"{name}.npz", part["text"].tolist()
            X = np.load(kept)["X"] if kept.exists() else lowdim.TextEncoder().fit_transform(texts)
            found["Short texts"].append((X, [codes(part["label"])], "cosine"))
    found["Vectors"] = [(X, [y + 1], "euclidean") for _, X, y in labelled_sets(folder, quick)]
    return found


def agreement(X: Any, labellings: Any, found: Any) -> dict[str, float]:
    """With the best reference. A row without a cluster gets that of its 5 nearest with one."""
    found, is_noise = np.array(found), found < 0
    if is_noise.any() and (~is_noise).sum() >= 5:
        vote = KNeighborsClassifier(5).fit(X[~is_noise], found[~is_noise])
        found[is_noise] = vote.predict(X[is_noise])
    pairs = [(labels[labels > 0], found[labels > 0]) for labels in labellings]
    return {
        "AMI": max(adjusted_mutual_info_score(*pair) for pair in pairs),
        "ARI": max(adjusted_rand_score(*pair) for pair in pairs),
        "Clusters": len(set(found)),
    }
