"""Small tables, texts and cells of known kinds."""

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

TOPICS = [
    "bake boil flour oven pan salt sauce yeast dough",
    "anchor harbour keel mast reef sail tide buoy deck",
    "cello chord drum fugue opera piano tune flute harp",
    "comet orbit planet quasar nebula galaxy meteor moon star",
]


def kinds_of(*sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


def wines(kinds, seed=0):
    noise = np.random.default_rng(seed).normal(size=(len(kinds), 4))
    table = pd.DataFrame(noise + 12 * np.eye(4)[kinds], columns=["acid", "body", "sugar", "tannin"])
    return table.assign(
        grape=np.array(["gamay", "syrah", "muscat", "tannat"])[kinds],
        grower=[f"g{at}@example.org" for at in range(len(kinds))],
    )


def posts(kinds, seed=0):
    generator = np.random.default_rng(seed)
    return [" ".join(generator.choice(TOPICS[kind].split(), 6)) for kind in kinds]


def cells(kinds, seed=0):
    """Counts under accessions, of which those with the symbols M0 to M4 mark kind 0, and so on."""
    generator = np.random.default_rng(seed)
    rates = 0.5 + 6 * (np.arange(90) // 5 == np.arange(4)[:, None])
    counts = generator.poisson(rates[kinds] * generator.uniform(1, 4, (len(kinds), 1)))
    genes = pd.DataFrame({"feature_name": [f"M{at}" for at in range(90)]}).rename("ENSG{}".format)
    obs = pd.DataFrame(index=[f"cell{seed}-{at}" for at in range(len(kinds))])
    return anndata.AnnData(sparse.csr_matrix(counts, dtype=np.float32), obs, genes)


class CountingEncoder:
    """Counts the words of each topic, and records the texts that it is given."""

    def __init__(self):
        self.texts = []

    def encode(self, texts):
        self.texts += texts
        words = " ".join(TOPICS).split()
        return np.array([[text.split().count(word) for word in words] for text in texts], float)
