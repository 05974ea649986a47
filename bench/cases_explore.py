"""The names of clusters, and the page that shows them."""

import re
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from sklearn.feature_extraction.text import CountVectorizer

import lowdim
from cases import Settings, case
from lowdim.cli import main
from pictures import DOCS
from report import at_least, at_most, table, targets

#: The words of Banking77's intents that carry no content.
NO_CONTENT = {*re.findall(r"\w+", "a about after by for into my not of or to up via")}


@contextmanager
def opened(page: Path, size: tuple[int, int] = (1300, 1000)) -> Iterator[tuple[Any, float]]:
    """Headless Chromium on a page, and the seconds until that was drawn."""
    from selenium import webdriver
    from selenium.webdriver.support.ui import WebDriverWait

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    for flag in (
        "headless=new",
        "no-sandbox",
        "enable-unsafe-swiftshader",
        f"window-size={size[0]},{size[1]}",
    ):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as chrome:
        start = time.perf_counter()
        chrome.get(page.as_uri())
        WebDriverWait(chrome, 120, 0.05).until(
            lambda c: c.find_element("id", "count").text.endswith("rows")
        )
        chrome.get_screenshot_as_png()
        yield chrome, time.perf_counter() - start


def c_tf_idf_names(texts: Any, labels: Any, stop_words: str | None) -> dict[int, str]:
    from bertopic.vectorizers import ClassTfidfTransformer

    reader = CountVectorizer(stop_words=stop_words)
    counts = reader.fit_transform(" ".join(texts[labels == at]) for at in range(labels.max() + 1))
    best = np.argsort(-ClassTfidfTransformer().fit_transform(counts).toarray())[:, :3]
    return dict(enumerate(map(" ".join, reader.get_feature_names_out()[best])))


@case("names", "Names of clusters")
def names(settings: Settings) -> Iterator[str]:
    path = settings.data / "banking.npz"
    with np.load(path) as file:
        X, intents, texts = file["X"], file["y"], file["text"]
    shares: dict[str, list[float]] = {}
    for seed in range(settings.size(3, 1)):
        labels = lowdim.NeighborClustering(metric="cosine", random_state=seed).fit(X).labels_
        commonest = [
            Counter(intents[labels == k]).most_common(1)[0][0] for k in range(labels.max() + 1)
        ]
        content = [{*re.findall("[a-z]+", intent.lower())} - NO_CONTENT for intent in commonest]
        for name, found in {
            "`name_groups`": lowdim.name_groups(texts, labels),
            "BERTopic's c-TF-IDF": c_tf_idf_names(texts, labels, None),
            "The same, with English stop words removed": c_tf_idf_names(texts, labels, "english"),
        }.items():
            hits = [
                bool(words & {*re.findall(r"\w+", found[k])}) for k, words in enumerate(content)
            ]
            shares.setdefault(name, []).append(float(np.mean(hits)))
    yield (
        "The 13,083 questions of Banking77, labelled with 77 intents by PolyAI (Casanueva et al. "
        "2020), are clustered by `NeighborClustering` on their all-MiniLM-L6-v2 vectors. A name "
        "counts if it shares a content word, spelt alike, with its cluster's commonest intent. "
        "c-TF-IDF gets three words on the same clusters. The means are over three seeds."
    )
    yield table(["", "Names that count"], [[name, np.mean(of)] for name, of in shares.items()])
    yield targets(at_least("Names that count", float(np.mean(shares["`name_groups`"])), 0.8))
    if not settings.quick:
        with tempfile.TemporaryDirectory() as folder:
            page, picture = Path(folder, "map.html"), DOCS / "images/explore.png"
            main(["explore", str(path), "--text", "text", "--title", "Banking77", "-o", str(page)])
            with opened(page) as (chrome, _):
                chrome.save_screenshot(picture)
        Image.open(picture).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(picture)


@case("page-million", "A page of a million rows")
def page_million(settings: Settings) -> Iterator[str]:
    n_rows, generator = settings.size(1_000_000, 5000), np.random.default_rng(0)
    centres = generator.normal(0, 3, (60, 8))
    rows = centres[generator.integers(60, size=n_rows)] + generator.normal(size=(n_rows, 8))
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "map.html")
        np.save(f"{folder}/rows.npy", rows.astype(np.float32))
        start = time.perf_counter()
        main(["explore", f"{folder}/rows.npy", "-o", str(page)])
        made, size = time.perf_counter() - start, page.stat().st_size / 1e6
        with opened(page) as (_, seconds):
            yield (
                f"`lowdim explore` on {n_rows:,} rows in 60 Gaussian groups of 8 columns. The page "
                "holds every row, and opens in headless Chromium, without a graphics card."
            )
    yield table(["Seconds to make", "MB", "Seconds to open"], [[made, size, seconds]])
    yield targets(at_most("MB", size, 40), at_most("Seconds to open", seconds, 10))
