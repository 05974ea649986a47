"""lowdim works beside BERTopic, sentence-transformers, scanpy and Embedding Atlas.

`.ci/installs ecosystem` runs this in one environment that has them all.
"""

import tempfile
from importlib.metadata import version
from itertools import product

import embedding_atlas.cli  # noqa: F401
import numpy as np
import pandas as pd
import scanpy
from bertopic import BERTopic
from packaging.version import Version
from sentence_transformers import SentenceTransformer, models
from sklearn.metrics import adjusted_rand_score

import lowdim
from lowdim.cli import main

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
THINGS = [("apple", "pear", "plum"), ("violin", "cello", "flute"), ("tram", "bus", "train")]
REMARKS = ["I like the {} and the {}", "One {} or one {}?", "A new {}, an old {}", "{} versus {}"]
TEXTS = [r.format(a, b) for of in THINGS for r in REMARKS for a, b in product(of, of)]
TOPICS = np.repeat(range(3), len(TEXTS) // 3)


def check_versions() -> None:
    """A resolver that meets a conflict falls back on releases that are years old, in silence."""
    for name, least in {"bertopic": "0.17", "sentence-transformers": "5", "scanpy": "1.11"}.items():
        assert Version(version(name)) >= Version(least), (name, version(name))


def check_sentence_models(folder: str) -> None:
    theirs = SentenceTransformer(MODEL)
    cosines = (lowdim.TextEncoder().fit_transform(TEXTS) * theirs.encode(TEXTS)).sum(axis=1)
    assert cosines.min() > 0.97, cosines.min()
    layers = [theirs[0], models.Pooling(384, "max"), models.Dense(384, 64)]
    SentenceTransformer(modules=layers, prompts={"q": "Say: "}, default_prompt_name="q").save(
        folder
    )
    for place in (MODEL, folder):
        expected = SentenceTransformer(place).encode(TEXTS, normalize_embeddings=True)
        np.testing.assert_allclose(
            lowdim.TextEncoder(place).fit_transform(TEXTS), expected, atol=1e-5
        )
    assert lowdim.TextEncoder(theirs).fit_transform(TEXTS).shape == (len(TEXTS), 384)


def check_command(folder: str) -> None:
    posts, table, model = (f"{folder}/{name}" for name in ("t.csv", "out.parquet", "m.npz"))
    pd.DataFrame({"post": TEXTS}).to_csv(posts, index=False)
    outputs = ["-o", f"{folder}/map.html", "--table", table, "--save-model", model]
    for flags in ([], ["--text-model", MODEL]):
        assert main(["explore", posts, "--n-clusters", "3", *flags, *outputs]) == 0
        assert adjusted_rand_score(TOPICS, pd.read_parquet(table)["cluster"]) == 1
        assert main(["transform", model, posts, "-o", table]) == 0
        assert adjusted_rand_score(TOPICS, pd.read_parquet(table)["cluster"]) == 1


def check_bertopic() -> None:
    steps = lowdim.NeighborMap(5, metric="cosine", random_state=0), lowdim.NeighborClustering(3)
    topics = BERTopic(embedding_model=MODEL, umap_model=steps[0], hdbscan_model=steps[1])
    assert adjusted_rand_score(TOPICS, topics.fit_transform(TEXTS)[0]) > 0.9


def check_scanpy(folder: str) -> None:
    # Embedding Atlas needs pandas 3, whose texts no anndata for Python 3.11 can write.
    with pd.option_context("future.infer_string", False):
        scanpy.datasets.pbmc68k_reduced().write_h5ad(path := f"{folder}/cells.h5ad")
    assert main(["explore", path, "-o", f"{folder}/map.html", "--table", path]) == 0
    scanpy.tl.rank_genes_groups(scanpy.read_h5ad(path), "lowdim_cluster")


if __name__ == "__main__":
    check_versions()
    check_bertopic()
    for check in (check_sentence_models, check_command, check_scanpy):
        with tempfile.TemporaryDirectory() as scratch:
            check(scratch)
