"""The vectors of texts from an earlier run, so that only further texts are encoded."""

import hashlib
import os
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
    X = check_rows(vectors, name="vectors", allow_nan=True)
    if X.shape[0] != len(kept):
        raise ValueError(
            f"{option('vectors')} has {counted(X.shape[0], 'row')}, and the input {len(kept):,}."
        )
    encoder._fit_encoded(texts, X.shape[1])
    return check_rows(X[kept], name="vectors"), [("vectors", "given, so no text was encoded")]


def require_own_vectors(encoder: TextEncoder, text: str, vector: Checked) -> None:
    """New rows must not meet vectors that another encoder made."""
    pair = [v.toarray() if sparse.issparse(v) else v for v in (encoder.transform([text]), vector)]
    if np.linalg.norm(pair[0] - pair[1]) > 0.05 * np.linalg.norm(pair[1]):
        raise ValueError(
            f"{option('encoder')} does not give the vectors of the fitted texts; pass the one "
            "that made them."
        )


def _through_file(encoder: TextEncoder, texts: list[str], path: Path) -> tuple[Checked, str]:
    """The file holds a vector under the checksum of each text, as the encoder reads it."""
    keys, known, made_by = _read(path)
    encoder._fit_encoded(texts, known.shape[1])
    if encoder.words_ is not None:
        return encoder.fit_transform(texts), "not kept, as those of TF-IDF depend on all texts"
    if len(keys) and made_by != encoder._identity():
        raise ValueError(
            f"{option('vectors')}: those in {path} come from another encoder; name another file."
        )
    read = (encoder.prompt + text for text in encoder._cleaned(texts))
    wanted = [hashlib.blake2b(t.encode(errors="ignore"), digest_size=16).hexdigest() for t in read]
    places = {key: at for at, key in enumerate(keys)}
    if lacking := {key: text for key, text in zip(wanted, texts, strict=True) if key not in places}:
        with replacing(path) as draft:
            more = encoder._encoded(encoder._cleaned(list(lacking.values())))
            more = more.toarray() if sparse.issparse(more) else more
            known = np.vstack([known, more]) if len(keys) else more
            places |= {key: at for at, key in enumerate(lacking, len(keys))}
            with draft.open("wb") as file:
                np.savez(
                    file, vectors=known, keys=np.array([*places], "S"), encoder=encoder._identity()
                )
        encoder._n_features_out = known.shape[1]
    note = f"{counted(len(lacking), 'text')} encoded, and all are kept in {path.name}"
    return known[[places[key] for key in wanted]], note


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
