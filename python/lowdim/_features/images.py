"""From images to vectors, on this machine."""

import hashlib
import logging
import warnings
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from lowdim._features.encoder import Encoder
from lowdim._features.pictures import Thumbnails, decode, thumbnail
from lowdim._features.sources import Source, choose_source, found_source
from lowdim._io.fields import Field, Record, Value
from lowdim._runtime.context import progress, thread_count
from lowdim._wording import counted, option

PIXELS = "pixels"
#: DINOv2 (Oquab et al. 2024), in its smallest size of 88 MB. It was trained without labels, for
#: neighbours that are alike, and so favours no list of classes.
DEFAULT = Source(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "model.safetensors",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)
#: Pixels are compared in brightness at this size, and in colour at a quarter of it.
SIDE = 28
N_PIXELS = SIDE**2 + 2 * (SIDE // 4) ** 2
BATCH = 32


@dataclass(frozen=True)
class Decoded:
    """Of the images that could be read."""

    vectors: NDArray[np.float32]
    thumbnails: Thumbnails
    #: Why each of the others could not, by its row.
    faults: dict[int, str]


class ImageEncoder(Encoder):
    """Takes paths or bytes. `encoder` is "pixels", a network's name or folder, or a function.

    A function, or an object's ``encode``, gets a list of Pillow's RGB images.
    """

    _fields: ClassVar[Mapping[str, Field]] = {
        "network_": Record(optional=True),
        "is_pixels_": Value(bool),
        "_n_features_out": Value(int),
    }
    _PLAIN, _NETWORK = (PIXELS, "their pixels"), "network"

    def __init__(
        self, encoder: Any = None, *, n_jobs: int | None = None, verbose: bool | str = "auto"
    ) -> None:
        self.encoder = encoder
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any = None, y: None = None) -> Self:
        """Nothing is learned from the images."""
        place = self._place()
        self._check_encoder()
        self.is_pixels_, self.network_, network = place == PIXELS, None, None
        if place and not self.is_pixels_:
            network = _Network(place, None)
            self.network_ = asdict(network.source)
        self.n_features_in_, self._n_features_out, self._handle = 1, 0, (place, network)
        return self

    def transform(self, X: Any) -> NDArray[np.float32]:
        found = read_images(X, len(X), (1, 1), self)
        for row, fault in islice(found.faults.items(), 1):
            raise ValueError(f"The image of row {row} cannot be read: {fault}.")
        return found.vectors

    def _is_plain(self) -> bool:
        return bool(self.is_pixels_)

    def _encoded(self, pictures: list[Any]) -> NDArray[np.float32]:
        found = self._method()(pictures)
        vectors = np.asarray(found.detach().cpu() if hasattr(found, "cpu") else found, np.float32)
        width = self._n_features_out or (vectors.shape or [0])[-1]
        if vectors.shape != (len(pictures), width) or not np.isfinite(vectors).all():
            raise ValueError(
                f"{option('encoder')} must give {counted(width, 'finite number')} for each of "
                f"{counted(len(pictures), 'image')}, got shape {vectors.shape}."
            )
        self._n_features_out = width
        return vectors

    def _method(self) -> Any:
        place = self._place()
        if not (self.is_pixels_ or self.network_):
            if place or self.encoder is None:
                raise ValueError(
                    "The model was fitted with a function or with given vectors; in Python, pass "
                    "what made them as `encoder`."
                )
            return self._function()
        if self.encoder is not None and (not place or self.is_pixels_ != (place == PIXELS)):
            raise ValueError(f"The model's images were encoded by {self._describe()}.")
        if self.is_pixels_:
            return _by_pixels
        if self._handle is None or self._handle[0] != place:
            self._handle = place, _Network(place, Source(**self.network_))
        return self._handle[1].encode


def has_extra() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def read_images(
    cells: Iterable[Any],
    count: int,
    size: tuple[int, int],
    encoder: ImageEncoder,
    known: dict[str, NDArray[np.float32]] | None = None,
    encodes: bool = True,
) -> Decoded:
    """Decode a batch at a time, and keep only its vectors and its thumbnails of this `size`.

    `known` has vectors by digest and gains the others, so equal images are encoded once.
    """
    known, faults = {} if known is None else known, dict[int, str]()
    pixels, digests, n_read = np.empty((count, *size, 3), np.uint8), np.empty(count, np.int64), 0

    def read(cell: Any) -> Any:
        try:
            picture, digest = decode(cell)
        except ValueError as fault:
            return str(fault)
        small = thumbnail(picture, *size)
        return _shrunk(picture) if encodes and encoder.is_pixels_ else picture, digest, small

    with (
        ThreadPoolExecutor(thread_count(encoder.n_jobs)) as pool,
        progress(encoder.verbose) as show,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", module="PIL")  # Of odd metadata, and of size.
        for batch in _batches(cells):
            fresh = {}
            for found in pool.map(read, batch):
                if isinstance(found, str):
                    faults[n_read + len(faults)] = found
                    continue
                picture, digest, pixels[n_read] = found
                digests[n_read], n_read = digest, n_read + 1
                if encodes and str(digest) not in known:
                    fresh[str(digest)] = picture
            if fresh:
                known.update(zip(fresh, encoder._encoded([*fresh.values()]), strict=True))
            if show:
                show("encoding" if encodes else "reading", n_read + len(faults), count)
    pixels, digests = pixels[:n_read], digests[:n_read]
    if all((picture == picture[..., :1]).all() for picture in pixels):
        pixels = pixels[..., :1].copy()
    vectors = np.array([known[str(digest)] for digest in digests.tolist()] if encodes else [])
    return Decoded(vectors, Thumbnails(pixels, digests), faults)


def _batches(cells: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(cells)
    return iter(lambda: list(islice(rest, BATCH)), [])


def _shrunk(picture: Any) -> Any:
    from PIL import Image

    return np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR))


def _by_pixels(shrunk: list[Any]) -> NDArray[np.float32]:
    """On three orthogonal axes of colour, so distances are those of the blurred pixels."""
    red, green, blue = np.moveaxis(np.array(shrunk, np.float32) / 255, 3, 0)
    hues = np.stack([(red - blue) / 6**0.5, (red - 2 * green + blue) / 18**0.5], axis=1)
    hues = hues.reshape(len(red), -1, 4, SIDE // 4, 4).sum(axis=(2, 4)) / 4
    return np.hstack([part.reshape(len(red), -1) for part in ((red + green + blue) / 3, hues)])


class _Network:
    """One that transformers runs, from a folder or a name. It must be the `fitted` one."""

    def __init__(self, place: str | None, fitted: Source | None) -> None:
        if not has_extra():
            raise ImportError(
                f"A network for images needs lowdim's extra [images]; {option('encoder', PIXELS)} "
                "needs none."
            )
        place, wanted = choose_source(place, fitted, DEFAULT)
        try:
            from transformers import AutoModel
            from transformers.models.auto.image_processing_auto import AutoImageProcessor
            from transformers.utils.logging import disable_progress_bar

            folder = Path(place) if Path(place).is_dir() else _fetch(place, wanted)
            disable_progress_bar()
            self._processor = AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
            model = AutoModel.from_pretrained(folder, use_safetensors=True, trust_remote_code=False)
        except Exception as error:  # The hub and transformers each have several kinds.
            raise ValueError(
                f"{option('encoder')}: {place} cannot be fetched or used as a network for images "
                f"({type(error).__name__}); check the name and the connection, or take "
                f"{option('encoder', PIXELS)}."
            ) from error
        self._model, checksum = getattr(model, "vision_model", model).eval(), hashlib.sha256()
        for path in sorted(folder.glob("*.safetensors")):
            with path.open("rb") as file:
                for block in iter(lambda: file.read(1 << 20), b""):
                    checksum.update(block)
        self.source = found_source(place, folder, str(DEFAULT.file), checksum.hexdigest(), wanted)

    def encode(self, pictures: list[Any]) -> NDArray[np.float32]:
        """An image a run, so that its vector does not depend on the others."""
        import torch

        vectors = []
        with torch.inference_mode():
            for picture in pictures:
                given = self._processor(images=picture, return_tensors="pt")
                found = self._model(pixel_values=given["pixel_values"])
                # A transformer's class token, as its pooling layer may never have been trained.
                states = found.last_hidden_state[0]
                has_class = states.ndim == 2 and hasattr(self._model.config, "patch_size")
                vectors.append((states[0] if has_class else found.pooler_output).float().ravel())
        return np.asarray(normalize(torch.stack(vectors).numpy()))


def _fetch(name: str, wanted: Source) -> Path:
    """If the cache has the `wanted` weights, the hub is not asked."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    revision = wanted.revision if name == wanted.name else None
    files = ("config.json", "preprocessor_config.json", "model.safetensors")
    cached = [try_to_load_from_cache(name, file, revision=revision) for file in files]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    logging.getLogger("lowdim").warning(f"Fetching the network {name} from Hugging Face.")
    patterns = ["*.json", "*.safetensors"]
    return Path(snapshot_download(name, revision=revision, allow_patterns=patterns))
