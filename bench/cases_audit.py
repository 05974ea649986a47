"""The audit on planted faults, beside cleanlab on the same vectors."""

import io
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import lowdim
from cases import Settings, case
from fashion import fashion_mnist
from report import at_least, table, targets

CHANGED, N_PLANTED = 0.03, 100


def with_changed_labels(labels: Any, seed: int) -> tuple[Any, Any]:
    """As numbers, and the rows that got another class at random."""
    generator, codes = np.random.default_rng(seed), np.unique(labels, return_inverse=True)[1]
    rows, count = generator.permutation(len(codes))[: int(CHANGED * len(codes))], codes.max() + 1
    codes[rows] = (codes[rows] + generator.integers(1, count, len(rows))) % count
    return codes, rows


def precision(most_doubted: Any, changed: Any) -> float:
    return float(np.isin(most_doubted[: len(changed)], changed).sum() / len(changed))


def by_lowdim(X: Any, codes: Any) -> Any:
    return lowdim.explore(X, label=codes).audit().query("finding == 'label'").index


def by_datalab(X: Any, codes: Any, chances: Any = None) -> Any:
    from cleanlab import Datalab

    lab = Datalab({"label": codes}, label_name="label", verbosity=0)
    with redirect_stdout(io.StringIO()):
        lab.find_issues(features=X, pred_probs=chances)
    return np.argsort(lab.get_issues("label")["label_score"].to_numpy(), kind="stable")


def by_cleanlab(X: Any, codes: Any) -> Any:
    """Its scores of a cross-validated logistic regression, as its tutorials have it."""
    from cleanlab.rank import get_label_quality_scores

    Z = PCA(64, whiten=True, random_state=0).fit_transform(X)
    chances = cross_val_predict(LogisticRegression(max_iter=300), Z, codes, method="predict_proba")
    return np.argsort(get_label_quality_scores(codes, chances), kind="stable")


def _banking(settings: Settings) -> tuple[Any, Any, list[str]]:
    with np.load(settings.data / "banking.npz") as file:
        rows = slice(None, None, settings.size(1, 4))
        return file["X"][rows].astype(np.float32), file["y"][rows], file["text"][rows].tolist()


@case("audit-labels", "Doubtful labels")
def labels(settings: Settings) -> Iterator[str]:
    images, kinds = fashion_mnist(settings.size(10_000, 3000))
    sets = {"Fashion-MNIST": (images.astype(np.float32), kinds), "Banking77": _banking(settings)}
    rows: list[list[Any]] = []
    for name, (X, y, *_) in sets.items():
        codes, changed = with_changed_labels(y, 0)
        shares = [precision(by(X, codes), changed) for by in (by_lowdim, by_datalab, by_cleanlab)]
        rows.append([name, len(X), *shares])
    yield (
        "3% of the labels are changed at random. The figures are their share of as many of the "
        "most doubted rows. All get the same vectors: pixels, and those of all-MiniLM-L6-v2."
    )
    yield table(["", "Rows", "lowdim", "cleanlab's `Datalab`", "With a logistic regression"], rows)
    pairs = zip(rows, (0.7, 0.9), strict=True)
    yield targets(*(at_least(row[0], row[2], max(least, *row[3:])) for row, least in pairs))


@case("audit-time", "The time of an audit")
def seconds(settings: Settings) -> Iterator[str]:
    images, kinds = fashion_mnist(settings.size(70_000, 3000))
    X, (codes, changed), rows = images.astype(np.float32), with_changed_labels(kinds, 0), []
    for name, by in {"`explore` and `audit`": by_lowdim, "`Datalab`": by_datalab}.items():
        start, share = time.process_time(), precision(by(X, codes), changed)
        rows.append([name, time.process_time() - start, share])
    yield f"{len(X):,} Fashion-MNIST images as vectors, with 3% of the labels changed."
    yield table(["", "CPU seconds", "Changed labels among the most doubted"], rows)
    yield targets(at_least("Times as fast", rows[1][1] / rows[0][1], 5))  # type: ignore[operator]


def _saved(pixels: Any, kind: str, **options: Any) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def _mistyped(text: str, generator: Any) -> str:
    """With a letter dropped, doubled, replaced or swapped with the next."""
    at = generator.choice([at for at, letter in enumerate(text[:-1]) if letter.isalpha()])
    first, second = text[at], text[at + 1]
    typos = {second, 2 * first + second, "x" + second, second + first} - {first + second}
    return str(text[:at] + generator.choice(sorted(typos)) + text[at + 2 :])


def _found(items: list[Any], near: list[Any], n_clean: int) -> list[Any]:
    """The first of the `items` get a copy, and the next ones the `near` copies."""
    findings = lowdim.explore([*items, *items[:N_PLANTED], *near]).audit()
    copies, alike = (findings.index[findings.finding == k] for k in ("copy", "near copy"))
    groups, planted = findings["group"].dropna(), np.arange(N_PLANTED)
    pairs = (
        groups.reindex(start + planted).to_numpy() for start in (N_PLANTED, n_clean + N_PLANTED)
    )
    others = np.count_nonzero((alike >= 2 * N_PLANTED) & (alike < n_clean)) / n_clean
    return [np.isin(n_clean + planted, copies).mean(), np.equal(*pairs).mean(), others]


@case("audit-copies", "Copies and near copies")
def copies(settings: Settings) -> Iterator[str]:
    generator, some = np.random.default_rng(0), slice(N_PLANTED, 2 * N_PLANTED)
    count = settings.size(10_000, 2000)
    images = np.round(255 * fashion_mnist(count)[0]).astype(np.uint8).reshape(-1, 28, 28)
    texts = generator.permutation(_banking(settings)[2])[:count].tolist()
    files = [_saved(image, "PNG") for image in images]
    cases = {
        f"Fashion-MNIST, as JPEG of quality {q}": (
            files,
            [_saved(image, "JPEG", quality=q) for image in images[some]],
        )
        for q in (75, 50)
    } | {"Banking77, with a typo": (texts, [_mistyped(text, generator) for text in texts[some]])}
    rows: list[Any] = [
        [name, *_found(items, near, len(items))] for name, (items, near) in cases.items()
    ]
    yield f"{N_PLANTED} copies and as many near copies are added to {count:,} rows."
    yield table(["", "Copies found", "Near copies found", "Other rows called near copies"], rows)
    yield targets(*(at_least(row[0], row[2], 0.95) for row in rows))
