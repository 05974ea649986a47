"""From texts to vectors, on this machine: a step of `lowdim explore`."""

import json
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import normalize
from tqdm.auto import tqdm

from lowdim._frames.rows import Checked
from lowdim._groups.words import FUNCTION_WORDS, WORD
from lowdim._io.fields import Array, Field, Value
from lowdim._io.stored import Stored
from lowdim._runtime.context import QUIET_SECONDS, thread_count

#: all-MiniLM-L6-v2 (Reimers and Gurevych 2019; Wang et al. 2020) as ONNX: English, 90 MB, and
#: quick enough for tens of thousands of texts on a laptop.
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MOST_TOKENS = 256
BATCH_TOKENS = 2048


def has_sentence_models() -> bool:
    return all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))


class WordWeights(TransformerMixin, Stored):
    """TF-IDF: a sparse column for each word, weighted by how rare it is."""

    _fields: ClassVar[Mapping[str, Field]] = {
        "words_": Array("object", ("words",)),
        "weights_": Array("float64", ("words",)),
    }
    n_features_in_: int

    def fit(self, X: Sequence[str], y: None = None) -> Self:
        reader = TfidfVectorizer(token_pattern=WORD, stop_words=sorted(FUNCTION_WORDS)).fit(X)
        self.words_, self.weights_ = reader.get_feature_names_out(), reader.idf_
        self.n_features_in_, self._handle = 1, None
        return self

    def transform(self, X: Sequence[str]) -> Checked:
        reader = CountVectorizer(token_pattern=WORD, vocabulary=self.words_, dtype=np.float32)
        rows = reader.transform(X)
        rows.data = (1 + np.log(rows.data)) * self.weights_[rows.indices].astype(np.float32)
        return normalize(rows)

    @property
    def _n_features_out(self) -> int:
        return len(self.words_)


class SentenceVectors(TransformerMixin, Stored):
    """Vectors of length 1 from a sentence `model`: a name on Hugging Face, or a folder.

    It needs ``tokenizer.json``, and ``onnx/model.onnx`` or ``model.onnx``. Only those are
    downloaded, and no text is sent.
    """

    _fields: ClassVar[Mapping[str, Field]] = {"_n_features_out": Value(int)}
    n_features_in_: int

    def __init__(self, model: str = DEFAULT_MODEL, n_jobs: int | None = None) -> None:
        self.model = model
        self.n_jobs = n_jobs

    def fit(self, X: Sequence[str], y: None = None) -> Self:
        self.fit_transform(X[:1])
        return self

    def fit_transform(self, X: Sequence[str], y: None = None) -> NDArray[np.float32]:
        vectors = self.transform(X)
        self.n_features_in_, self._n_features_out, self._handle = 1, vectors.shape[1], None
        return vectors

    def transform(self, X: Sequence[str]) -> NDArray[np.float32]:
        if not has_sentence_models():
            raise ImportError("A sentence model needs lowdim's extra [text].")
        tokenizer, session, is_first_token = self._open_model()
        position: dict[str, int] = {}
        places = [position.setdefault(text, len(position)) for text in X]
        tokens = [tokenizer.encode(text[: 20 * MOST_TOKENS]).ids for text in position]
        lengths = np.array(list(map(len, tokens)))
        vectors: dict[int, NDArray[np.float32]] = {}
        inputs = [given.name for given in session.get_inputs()]
        outputs = [given.name for given in session.get_outputs()]
        output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        with tqdm(
            desc="encoding", total=len(tokens), unit=" texts", delay=QUIET_SECONDS, leave=False
        ) as bar:
            for length in np.unique(lengths):  # Texts of one length need no padding.
                alike = np.flatnonzero(lengths == length)
                for rows in np.array_split(alike, -(-len(alike) * length // BATCH_TOKENS)):
                    ids = np.array([tokens[row] for row in rows], np.int64)
                    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
                    (found,) = session.run([output], {n: feed.get(n, 0 * ids) for n in inputs})
                    if found.ndim == 3:
                        found = found[:, 0] if is_first_token else found.mean(axis=1)
                    vectors.update(zip(rows.tolist(), normalize(found), strict=True))
                    bar.update(len(rows))
        return np.array([vectors[place] for place in places], np.float32)

    def _open_model(self) -> tuple[Any, Any, bool]:
        """The tokenizer, the network, and whether a text's vector is that of its first token."""
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        folder = self._folder()
        networks = (folder / name for name in ("onnx/model.onnx", "model.onnx"))
        if (network := next(filter(Path.is_file, networks), None)) is None:
            raise ValueError(f"--text-model: {self.model} has no onnx/model.onnx or model.onnx.")
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = thread_count(self.n_jobs)
        try:
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            session = onnxruntime.InferenceSession(network, settings, ["CPUExecutionProvider"])
        except Exception as error:  # Each library has several kinds.
            raise ValueError(f"--text-model: {self.model} cannot be opened: {error}") from None
        tokenizer.padding, tokenizer.truncation = None, Truncation(MOST_TOKENS)
        pooling = folder / "1_Pooling/config.json"
        modes = json.loads(pooling.read_bytes()) if pooling.is_file() else {}
        return tokenizer.compile(), session, bool(modes.get("pooling_mode_cls_token"))

    def _folder(self) -> Path:
        from huggingface_hub import snapshot_download

        if Path(self.model).is_dir():
            return Path(self.model)
        files = [
            "tokenizer.json",
            "1_Pooling/*",
            "onnx/model.onnx",
            "onnx/model.onnx_data",
            "model.onnx",
        ]
        try:
            return Path(snapshot_download(self.model, allow_patterns=files))
        except Exception as error:  # The hub's and the network's are of several kinds.
            raise ValueError(
                f"--text-model: {self.model!r} is no folder, and cannot be fetched from Hugging "
                f"Face ({type(error).__name__}); check the name, or pass --text-model tf-idf."
            ) from None
