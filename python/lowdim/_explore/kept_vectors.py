"""The vectors of an earlier run, so that only further texts or images are encoded."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._features.texts import TextEncoder
from lowdim._frames.rows import Checked, check_rows
from lowdim._io.atomic import replacing
from lowdim._wording import counted, option


def encode_keeping(
    encoder: TextEncoder, texts: list[str], kept: NDArray[np.bool_], vectors: Any
) -> tuple[Checked, list[tuple[str, str]]]:
    """Fit `encoder`, and give the vectors with notes on them. `texts` are the `kept` rows."""
    if vectors is None:
        return encoder.fit_transform(texts), []
    if isinstance(vectors, str | os.PathLike):
        X, note = _through_file(encoder, texts, Path(vectors))
        return X, [("vectors", note)]
    X = given_vectors(vectors, len(kept), kept)
    encoder._fit_encoded(texts, X.shape[1])
    return X, [("vectors", "given, so no text was encoded")]


def given_vectors(vectors: Any, n_rows: int, kept: NDArray[np.bool_] | None = None) -> Checked:
    """Those of the `kept` rows, which must be finite, or else all."""
    X = check_rows(vectors, name="vectors", allow_nan=True)
    if X.shape[0] != n_rows:
        raise ValueError(
            f"{option('vectors')} has {counted(X.shape[0], 'row')}, and the input {n_rows:,}."
        )
    return X if kept is None else check_rows(X[kept], name="vectors")


def require_own_vectors(encoder: TextEncoder, text: str, vector: Checked) -> None:
    """New rows must not meet vectors that another encoder made."""
    pair = [v.toarray() if sparse.issparse(v) else v for v in (encoder.transform([text]), vector)]
    if np.linalg.norm(pair[0] - pair[1]) > 0.05 * np.linalg.norm(pair[1]):
        raise ValueError(
            f"{option('encoder')} does not give the vectors of the fitted texts; pass the one "
            "that made them."
        )


@contextmanager
def keeping(path: Path | None, identity: str) -> Iterator[dict[str, NDArray[np.float32]]]:
    """The file's vectors by their checksums. It gains those that the block adds."""
    if path is None:
        yield {}
        return
    keys, vectors, made_by = _read(path)
    if keys and made_by != identity:
        raise ValueError(
            f"{option('vectors')}: those in {path} come from another encoder; name another file."
        )
    if not path.parent.is_dir():  # Before anything is encoded.
        raise FileNotFoundError(f"{option('vectors')}: there is no folder {path.parent}.")
    yield (known := dict(zip(keys, vectors, strict=True)))
    if len(known) > len(keys):
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez(
                file, vectors=[*known.values()], keys=np.array([*known], "S"), encoder=identity
            )


def _through_file(encoder: TextEncoder, texts: list[str], path: Path) -> tuple[Checked, str]:
    """The checksum is that of each text as the encoder reads it."""
    if encoder._fit_encoded(texts, 0).words_ is not None:
        return encoder.fit_transform(texts), "not kept, as those of TF-IDF depend on all texts"
    cleaned = encoder._cleaned(texts)
    read = ((encoder.prompt + text).encode(errors="ignore") for text in cleaned)
    wanted = [hashlib.blake2b(text, digest_size=16).hexdigest() for text in read]
    with keeping(path, encoder._identity()) as known:
        if lacking := {k: text for k, text in zip(wanted, cleaned, strict=True) if k not in known}:
            more = encoder._encoded([*lacking.values()])
            known.update(
                zip(lacking, more.toarray() if sparse.issparse(more) else more, strict=True)
            )
        X = np.array([known[key] for key in wanted])
    encoder._n_features_out = X.shape[1]
    return X, f"{counted(len(lacking), 'text')} encoded, and all are kept in {path.name}"


def _read(path: Path) -> tuple[list[str], NDArray[np.float32], str]:
    if not path.exists():
        return [], np.empty((0, 0), np.float32), ""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return arrays["keys"].astype(str).tolist(), arrays["vectors"], str(arrays["encoder"])
    except Exception:  # The zip and .npy readers each have several kinds.
        raise ValueError(
            f"{option('vectors')}: {path} is not a file of kept vectors; name a new one."
        ) from None
