"""The whole job: the command against an earlier release, each method by size, and raw texts."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

import lowdim
from cases import Settings, case
from fashion import fashion_mnist
from measure import Job, measure
from report import at_least, ratio, results, table, targets


def titles(folder: Path, count: int) -> Any:
    """Of Stack Overflow, with their tags (Xu et al. 2017)."""
    texts = pd.read_csv(folder / "short-texts.csv.gz").query("set == 'stackoverflow'")
    return texts.sample(count, random_state=0)[["text", "label"]]


def mixed_table(n_rows: int, n_numbers: int) -> Any:
    """Twelve Gaussian groups, beside two random categories and one that follows the groups."""
    generator = np.random.default_rng(0)
    groups, centres = generator.integers(12, size=n_rows), generator.normal(0, 3, (12, n_numbers))
    frame = pd.DataFrame(centres[groups] + generator.normal(size=(n_rows, n_numbers)))
    return frame.add_prefix("m").assign(
        region=generator.choice(["north", "south", "east"], n_rows),
        is_member=generator.random(n_rows) < 0.5,
        kind=np.array(list("abcd"))[groups % 4],
    )


def _timed(work: Callable[..., Any], *arguments: Any, **keywords: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


@case("explore-command", "The time of `lowdim explore`")
def command(settings: Settings) -> Iterator[str]:
    """LOWDIM_BEFORE is the command of the release to compare with."""
    programs = [shlex.split(os.environ.get("LOWDIM_BEFORE", "")), ["lowdim"]]
    rows: list[list[Any]] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "a.npy", fashion_mnist(settings.size(70_000, 1000))[0].astype(np.float32))
        mixed_table(settings.size(200_000, 1000), 18).round(4).to_csv(folder / "b.csv", index=False)
        titles(settings.data, settings.size(20_000, 300)).to_csv(folder / "c.csv", index=False)
        for title, flags in {
            "70,000 images in an .npy": ["a.npy"],
            "A CSV of 200,000 rows and 21 columns": ["b.csv"],
            "20,000 raw titles": ["c.csv", "--text", "text", "--label", "label"],
        }.items():
            how = {"cwd": folder, "check": True, "capture_output": True}
            before, now = (
                _timed(subprocess.run, [*p, "explore", *flags, "-o", "p.html"], **how)
                if p
                else None
                for p in programs
            )
            rows.append([title, before, now, ratio(before, now)])
    yield "The whole process, from its start to the written page, in one run each."
    yield table(["", "Seconds before", "Seconds now", "Times as fast"], rows)
    pairs = zip(rows, (2.5, 1.75, 1.8), strict=True)
    yield targets(*(at_least(row[0], row[3], least) for row, least in pairs))


def method_seconds(n_rows: int, n_numbers: int) -> dict[str, float]:
    """New rows are a tenth as many."""
    frame, start = mixed_table(n_rows + n_rows // 10, n_numbers), time.perf_counter()
    found, new = lowdim.explore(frame[:n_rows], label="kind"), frame[n_rows:]
    seconds = {"explore": time.perf_counter() - start}
    with tempfile.TemporaryDirectory() as folder:
        steps: dict[str, Callable[[], Any]] = {
            "rows, clusters": lambda: (found.rows, found.clusters),
            "page": found.page,
            "audit": found.audit,
            "transform": lambda: found.transform(new),
            "update": lambda: found.update(new),
            "subset": lambda: found.subset(0),
            "merge": lambda: found.merge([0, 1]),
            "save": lambda: found.save(f"{folder}/model.npz"),
            "load": lambda: lowdim.load(f"{folder}/model.npz"),
        }
        return seconds | {name: _timed(step) for name, step in steps.items()}


@case("explore-methods", "The time of an exploration's methods")
def methods(settings: Settings) -> Iterator[str]:
    method_seconds(200, 5)  # For the imports.
    large = settings.size(20_000, 1000)
    sizes = [(200, 5), (200, 500), (large, 5), (large, 500), (10 * large, 5)]
    times = {f"{n:,} × {width + 3}": method_seconds(n, width) for n, width in sizes}
    yield "Seconds on tables of twelve groups with a label. New rows are a tenth as many."
    yield table(
        ["Rows × columns", *next(iter(times.values()))],
        [[size, *(f"{s:.2f}" for s in seconds.values())] for size, seconds in times.items()],
    )


def topics(contender: str, folder: Path, count: int) -> Job:
    """Each starts from the raw texts, and has its network to load."""
    frame = titles(folder, count)
    texts, is_fast = frame["text"].tolist(), contender == "fast"
    if contender != "lowdim":
        from bertopic import BERTopic
        from umap import UMAP

        how = {"compatibility_layout": False} if is_fast else {"low_memory": False}
        reducer = UMAP(15, 5, min_dist=0, metric="cosine", **how)
        # So that its compiling is not timed.
        noise = np.random.default_rng(0).normal(size=(count, 8)).astype(np.float32)
        clone(reducer).set_params(n_epochs=11).fit(noise)

    def by_bertopic() -> Any:
        if not is_fast:
            return BERTopic().fit_transform(texts)[0]
        vectors = lowdim.TextEncoder().fit_transform(texts)
        return BERTopic(umap_model=reducer).fit_transform(texts, vectors)[0]

    def judge(labels: Any) -> dict[str, Any]:
        return {
            "Topics": len({*labels} - {-1}),
            "Left out": float(np.mean(np.less(labels, 0))),
            "ARI": adjusted_rand_score(frame["label"], labels),
            "AMI": adjusted_mutual_info_score(frame["label"], labels),
        }

    is_ours = contender == "lowdim"
    return Job((lambda: lowdim.explore(texts).rows["cluster"]) if is_ours else by_bertopic, judge)


@case("topics", "From raw texts to named topics")
def raw_texts(settings: Settings) -> Iterator[str]:
    count = settings.size(5000, 300)
    names = {
        "`lowdim.explore`": "lowdim",
        "BERTopic with its defaults": "defaults",
        "BERTopic with lowdim's 8-bit encoder and the fast UMAP": "fast",
    }
    yield (
        f"{count:,} Stack Overflow titles with 20 tags (Xu et al. 2017), all through "
        "all-MiniLM-L6-v2. Each loads its network, and UMAP has been compiled beforehand."
    )
    yield results({name: measure(topics, key, settings.data, count) for name, key in names.items()})
