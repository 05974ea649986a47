"""The recipes of the guides, run as they are written against the real packages."""

import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.metrics import adjusted_rand_score as agreement

import lowdim

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:The map keeps only")]
DOCS = Path(__file__).parents[2] / "docs"


def run_recipe(page, title, **names):
    section = (DOCS / page).read_text("utf-8").split(f"\n## {title}\n")[1].split("\n## ")[0]
    names["lowdim"] = lowdim
    for code in re.findall(r"^```python\n(.*?)^```$", section, re.M | re.S):
        exec(code, names)
    return names


def test_bertopic(tmp_path, monkeypatch):
    bertopic = pytest.importorskip("bertopic")
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    words = np.array(["bread", "engine", "river", "violin", "planet", "tennis"])
    subject = rng.integers(6, size=1200)
    # The last two subjects have the same vectors, so only labels can part them.
    alike = np.minimum(subject, 4)
    vectors = rng.normal(size=(5, 48))[alike] + rng.normal(size=(1200, 48))
    texts = [f"notes about {word} number {at}" for at, word in enumerate(words[subject])]
    known = np.where(np.arange(1000) % 10 == 0, -1, subject[:1000])
    made = run_recipe(
        "texts.md",
        "Topics with BERTopic",
        texts=texts[:1000],
        vectors=vectors[:1000],
        new_texts=texts[1000:],
        new_vectors=vectors[1000:],
        known=known,
    )
    assert agreement([*made["found"], *made["new_found"]], alike) > 0.98
    assert made["confidence"].shape == (1000,)
    first = made["found"][list(subject).index(0)]
    assert made["topics"].get_topic(first)[0][0] == "bread"
    reopened = bertopic.BERTopic.load("topics.pickle")
    assert list(reopened.transform(texts[1000:], vectors[1000:])[0]) == list(made["new_found"])
    assert agreement(np.array(made["guided_found"])[known >= 0], known[known >= 0]) > 0.95


def test_scanpy_with_harmony():
    scanpy = pytest.importorskip("scanpy")
    pytest.importorskip("harmonypy")
    rng = np.random.default_rng(0)
    kind, batch = rng.integers(4, size=1200), np.arange(1200) // 400
    markers = np.arange(120) // 10 == kind[:, None]
    rates = np.exp(1 + 1.5 * markers + rng.normal(scale=0.25, size=(3, 120))[batch])
    cells = scanpy.AnnData(np.log1p(rng.poisson(rates), dtype=np.float32))
    cells.obs["batch"] = [f"sample {number}" for number in batch]
    scanpy.pp.pca(cells, 20)
    adata, query = cells[:800].copy(), cells[800:].copy()
    uncorrected = lowdim.NeighborClustering(random_state=0).fit_predict(adata.obsm["X_pca"])
    assert agreement(uncorrected, kind[:800]) < 0.7

    run_recipe("cells.md", "Cell types with scanpy and Harmony", adata=adata, query=query)
    assert pyplot.gca().collections[0].get_offsets().shape == (800, 2)
    pyplot.close("all")
    assert agreement([*adata.obs["cluster"], *query.obs["cluster"]], kind) > 0.98
    for cluster, own in set(zip(adata.obs["cluster"][:20], kind[:20], strict=True)):
        assert int(adata.uns["rank_genes_groups"]["names"][cluster][0]) // 10 == own
