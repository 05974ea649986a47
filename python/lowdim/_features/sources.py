"""Where a network's files come from, and whether they are the ones that a fit used."""

import hashlib
import logging
import re
from collections.abc import Collection
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from lowdim._features.networks import OnnxNetwork, TorchNetwork
from lowdim._wording import option

_ONNX = ("onnx/model.onnx", "model.onnx", "onnx/model_quantized.onnx")
_TORCH = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")
_NEEDS_TORCH = "{} needs the package sentence-transformers; install that."
_SETTINGS = ("*.json", "*.txt", "*.model")


@dataclass(frozen=True)
class Source:
    """Which network it is. This holds no path, so a folder has no `name`."""

    name: str | None = None
    revision: str | None = None
    #: That of the weights.
    file: str | None = None
    checksum: str | None = None


#: all-MiniLM-L6-v2 (Reimers and Gurevych 2019; Wang et al. 2020) in 8 bits: English, and 23 MB.
DEFAULT = Source(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    "onnx/model_quantized.onnx",
    "80f4ac48976a8863ccb0256d48a3bf60237ba4e6acf5c4e02c9ae5156872e5f7",
)
#: The same in 32 bits, which models of format 3 use.
FORMER_DEFAULT = Source(
    DEFAULT.name,
    DEFAULT.revision,
    "onnx/model.onnx",
    "b50d52d62ab886a14bbc2e82419ae0c75f334fde990b0c4278e76b49564a7a5b",
)


def has_extra() -> bool:
    return all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))


def choose_source(given: str | None, fitted: Source | None, default: Source) -> tuple[str, Source]:
    """The folder or name to open, and what must be found there. `given` is either, or None."""
    is_default = given is None or (given == default.name and not Path(given).is_dir())
    wanted = fitted or (default if is_default else Source())
    if (place := given or wanted.name) is None:
        raise ValueError(
            "The model was fitted with a network from a folder, whose path it does not hold; "
            f"name that folder with {option('encoder')}."
        )
    return place, wanted


def found_source(place: str, folder: Path, file: str, checksum: str, wanted: Source) -> Source:
    """What the `folder` of a `place` holds, which must be the `wanted` network."""
    if wanted.checksum not in (None, checksum):
        is_pinned = wanted.name == place
        raise ValueError(
            f"The network in {place} differs from the one that "
            f"{'lowdim expects' if is_pinned else 'the model was fitted with'}, as its checksum "
            f"shows; name the right one with {option('encoder')}."
        )
    name, revision = (None, None) if Path(place).is_dir() else (place, folder.name)
    return Source(name, revision, file, checksum)


def open_network(
    given: str | None, fitted: Source | None = None, is_former: bool = False
) -> tuple[OnnxNetwork | TorchNetwork, Source]:
    """A sentence model, which must be the `fitted` one."""
    place, wanted = choose_source(given, fitted, DEFAULT)
    folder = Path(place) if Path(place).is_dir() else _fetch(place, wanted)
    file = _weights([file for file in (*_ONNX, *_TORCH) if (folder / file).is_file()], wanted)
    if file is None:
        raise ValueError(f"{option('encoder')}: {place} has no {_ONNX[0]} or {_TORCH[0]}.")
    source = found_source(place, folder, file, _checksum(folder, file), wanted)
    if file in _TORCH and not find_spec("sentence_transformers"):
        raise ValueError(_NEEDS_TORCH.format(place))
    if file in _ONNX:
        _require("onnxruntime", "tokenizers")
    try:
        network = TorchNetwork(folder) if file in _TORCH else OnnxNetwork(folder, file, is_former)
    except Exception as error:  # Each library has several kinds.
        raise ValueError(f"{option('encoder')}: {place} cannot be used: {error}.") from None
    return network, source


def _weights(files: Collection[str], wanted: Source) -> str | None:
    """Those of the fit, or else those for sentence-transformers if it is installed."""
    is_torch = wanted.file in _TORCH if wanted.file else find_spec("sentence_transformers")
    usual = (*_TORCH, *_ONNX) if is_torch else (*_ONNX, *_TORCH)
    return next((file for file in (wanted.file, *usual) if file in files), None)


def _pattern(file: str) -> str:
    """For all the files of these weights, which may be cut into parts or layers."""
    return (
        f"{file}*"
        if file in _ONNX
        else "*pytorch_model*.bin"
        if ".bin" in file
        else "*.safetensors"
    )


def _fetch(name: str, wanted: Source) -> Path:
    """Only what will be read. If the cache has the `wanted` files, the hub is not asked."""
    _require("huggingface_hub")
    from huggingface_hub import list_repo_files, snapshot_download, try_to_load_from_cache

    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise ValueError(f"{option('encoder')}: there is no folder {name}.")
    revision, cached = wanted.revision if name == wanted.name else None, None
    for file in ("tokenizer.json", "config.json"):
        if isinstance(found := try_to_load_from_cache(name, file, revision=revision), str):
            cached = Path(found).parent
    if cached and wanted.file and _checksum(cached, wanted.file) == wanted.checksum:
        return cached
    if cached is None or wanted.checksum:
        logging.getLogger("lowdim").warning(f"Fetching the network {name} from Hugging Face.")
    try:
        weights = _weights(list_repo_files(name, revision=revision), wanted)
        if weights not in _TORCH or find_spec("sentence_transformers"):
            patterns = [*_SETTINGS, *([_pattern(weights)] if weights else [])]
            return Path(snapshot_download(name, revision=revision, allow_patterns=patterns))
    except Exception as error:  # The hub's and the network's are of several kinds.
        if cached and not wanted.checksum:
            return cached
        owner = ", which needs its owner, as in sentence-transformers/all-MiniLM-L6-v2"
        raise ValueError(
            f"{name!r} is no folder, and cannot be fetched from Hugging Face "
            f"({type(error).__name__}); check the connection and the name"
            f"{owner * ('/' not in name)}, or name a folder with {option('encoder')}."
        ) from None
    raise ValueError(_NEEDS_TORCH.format(name))


def _checksum(folder: Path, file: str) -> str:
    """Of the weights, the vocabulary and the pooling."""
    weights, digest = _pattern(file), hashlib.sha256()
    for pattern in (
        weights if file in _ONNX else f"**/{weights}",
        "tokenizer.json",
        "1_Pooling/*.json",
    ):
        for path in sorted(folder.glob(pattern)):
            with path.open("rb") as content:
                digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


def _require(*modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise ImportError("A sentence model needs lowdim's extra [text].", name=modules[0])
