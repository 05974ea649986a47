"""Sentence models, run by ONNX Runtime or by sentence-transformers."""

import json
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: For a model that states no length of its own.
MOST_TOKENS = 256
_POOLING = "1_Pooling/config.json"


class OnnxNetwork:
    """A text a run, as in 8 bits its vector would otherwise depend on the rest of its batch."""

    def __init__(self, folder: Path, file: str, is_former: bool) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            folder / file, settings, ["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [given.name for given in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self.most_tokens, self._prompt = MOST_TOKENS, ""
        self._pooling = "cls" if _json(folder / _POOLING).get("pooling_mode_cls_token") else "mean"
        if not is_former:
            self._follow_settings(folder)
        # Tokenizers before and after 1.0 switch these off in different ways, but read one file.
        described = _json(folder / "tokenizer.json") | {"padding": None, "truncation": None}
        tokenizer: Any = Tokenizer.from_str(json.dumps(described))
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        empty, short = (list(self._tokenizer.encode(text).ids)[-1:] for text in ("", "a"))
        self._closing = empty if empty == short else []

    def _follow_settings(self, folder: Path) -> None:
        """Those that sentence-transformers saves beside a network."""
        pooling, own = _json(folder / _POOLING), _json(folder / "config_sentence_transformers.json")
        switches = [key for key, on in pooling.items() if key.startswith("pooling_mode_") and on]
        modes = " and ".join(np.ravel(pooling.get("pooling_mode") or switches or "mean"))
        self._pooling = re.sub("pooling_mode_|_tokens?", "", modes)
        self._prompt = own.get("prompts", {}).get(own.get("default_prompt_name"), "")
        layers = {layer["type"].rpartition(".")[2] for layer in _json(folder / "modules.json")}
        needs = [f"a {name} layer" for name in layers - {"Transformer", "Pooling", "Normalize"}]
        needs += [f"{self._pooling} pooling"] * (self._pooling not in ("mean", "cls"))
        needs += ["pooling without its prompt"] * (not pooling.get("include_prompt", True))
        if needs and self._output != "sentence_embedding":
            raise ValueError(f"it needs {needs[0]}, which only sentence-transformers applies")
        length = _json(folder / "sentence_bert_config.json").get("max_seq_length")
        limit = _json(folder / "tokenizer_config.json").get("model_max_length", MOST_TOKENS)
        self.most_tokens = int(length or min(limit, MOST_TOKENS))

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(self._prompt + text[: 20 * self.most_tokens]).ids)

    def can_read(self, text: str) -> bool:
        """Not if it knows most of the words only letter by letter, or not at all."""
        pieces = [self._tokenizer.id_to_token(token).lstrip("#") for token in self.tokens(text)]
        sizes = [len(piece) if piece.isalpha() else piece == "[UNK]" for piece in pieces]
        return sizes.count(1) <= 2 * sum(size > 1 for size in sizes)

    def encode(self, texts: Sequence[str], n_threads: int) -> Iterator[NDArray[Any]]:
        """Blocks of vectors, in order."""
        with ThreadPoolExecutor(n_threads) as pool:
            try:
                yield from pool.map(self._vectors, _batches(texts, 8))
            finally:
                pool.shutdown(cancel_futures=True)

    def _vectors(self, texts: Sequence[str]) -> NDArray[Any]:
        vectors = []
        for tokens in map(self.tokens, texts):
            if len(tokens) > self.most_tokens:
                tokens[self.most_tokens - len(self._closing) :] = self._closing
            ids = np.array([tokens or [0]], np.int64)
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
            feed = {name: feed.get(name, 0 * ids) for name in self._inputs}
            found = self._session.run([self._output], feed)[0][0]
            if found.ndim == 2:
                found = found[0] if self._pooling == "cls" else found.mean(axis=0)
            vectors.append(found)
        return np.array(vectors)


class TorchNetwork:
    """sentence-transformers knows each model's pooling, prompt and length."""

    def __init__(self, folder: Path) -> None:
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(str(folder), local_files_only=True)
        self.most_tokens = int(min(self._model.max_seq_length, 1 << 20))

    def tokens(self, text: str) -> list[int]:
        found = self._model.tokenizer.encode(text[: 20 * self.most_tokens])
        return list(getattr(found, "ids", found))

    def encode(self, texts: Sequence[str], n_threads: int) -> Iterator[NDArray[Any]]:
        """PyTorch has threads of its own."""
        return (self._model.encode(some, show_progress_bar=False) for some in _batches(texts, 512))


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _batches(texts: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (texts[at : at + size] for at in range(0, len(texts), size))
