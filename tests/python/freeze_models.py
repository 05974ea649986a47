"""Writes the model files and pickles that every later release must open, with rows and places.

Run it after adding an estimator or raising the format version. It never replaces a file.
"""

import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.pipeline import make_pipeline

import lowdim
from every_estimator import NAMES, inputs, unfitted
from kinds import kinds_of, posts, wines
from lowdim._io.state import FORMAT_VERSION
from lowdim.cli import main

MODELS = Path(__file__).parent / "models"
FROZEN = [*NAMES, "command-line", "neighbor-index", "paper-lle", "text-pipeline", "explore"]
FROZEN += ["explore-texts", "explore-table", "explore-images", "explore-pixels"]


def dense_result(model, X):
    result = model.transform(pd.DataFrame(X) if X.dtype.names else X)
    if isinstance(model, lowdim.Exploration):
        return result[["component1", "component2", "cluster"]].to_numpy()
    return result.toarray() if sparse.issparse(result) else result


def freeze(name, path):
    X, new = inputs(name, n_rows=80, n_new=5)
    if name == "command-line":
        with tempfile.TemporaryDirectory() as folder:
            table = f"{folder}/table.csv"
            np.savetxt(table, X, delimiter=",", header="a,b,c,d", comments="")
            flags = ["--missing", "mean", "--hidden-layer-sizes", "8", "--save-model", str(path)]
            assert main(["embed", table, *flags]) == 0
        new[0, 0] = np.nan
    elif name == "explore":
        with tempfile.TemporaryDirectory() as folder:
            rates = np.random.default_rng(0).gamma(0.5, 4, (3, 50))[np.arange(125) % 3]
            X, new = np.split(np.random.default_rng(1).poisson(rates), [120])
            np.savez(f"{folder}/counts.npz", X=X, kind=np.arange(120) % 3)
            flags = ["--label", "kind", "-o", f"{folder}/map.png", "--save-model", str(path)]
            assert main(["explore", f"{folder}/counts.npz", *flags]) == 0
    elif name == "explore-texts":
        found = lowdim.explore(posts(kinds_of(40, 30, 30)), encoder="tf-idf").merge([0, 1], "two")
        found.update(posts(kinds_of(3, 3, 3, 25), 1)).save(path)
        new = np.array(posts(kinds_of(1, 1, 1, 2), 2))
    elif name == "explore-table":
        table = wines(kinds_of(50, 40, 30)).drop(columns="grower")
        table = table.assign(price=np.exp(table["acid"] / 3), body=table["body"].shift())
        lowdim.explore(table).rename({0: "first"}).save(path)
        new = table[::25].fillna({"body": 9999}).to_records(False, {"grape": "U6"})
    elif name in ("explore-images", "explore-pixels"):
        digits = load_digits(n_class=3)
        X, new = np.split((digits.images[:125] * 15).astype(np.uint8), [120])
        encoder = "pixels" if name == "explore-images" else None
        lowdim.explore(X, label=digits.target[:120], encoder=encoder).save(path)
    elif name == "text-pipeline":
        steps = lowdim.TextEncoder("tf-idf"), unfitted("neighbor-map", metric="cosine")
        lowdim.save(make_pipeline(*steps).fit(posts(kinds_of(40, 40))), path)
        new = np.array(posts(kinds_of(2, 2), 1))
    elif name == "paper-lle":
        lowdim.AffineLLE(method="paper").fit(X).save(path)
    elif name == "neighbor-index":
        lowdim.NeighborIndex(3, random_state=0).fit(X).save(path)
    else:
        unfitted(name).fit(X).save(path)
    model = lowdim.load(path)
    path.with_suffix(".pickle").write_bytes(pickle.dumps(model))
    np.savez(path.with_suffix(".expected.npz"), X=new, Y=dense_result(model, new))


if __name__ == "__main__":
    for name in sys.argv[1:] or FROZEN:
        path = MODELS / f"version-{FORMAT_VERSION}" / f"{name}.npz"
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            freeze(name, path)
