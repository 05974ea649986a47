"""Model files: a JSON header and plain arrays in one .npz, as in docs/model-files.md."""

import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._io.atomic import replacing
from lowdim._io.state import FORMAT_VERSION, NewerFormatError, check_version
from lowdim._runtime.build_info import __version__

FilePath = str | os.PathLike[str]
#: One object: its class's name, its parameters and its fitted attributes. Once read, also the
#: file's format version.
Section = dict[str, Any]


def write_sections(path: FilePath, sections: Mapping[str, Section]) -> None:
    """Write the file atomically, under the very name given."""
    header: dict[str, Any] = {"format_version": FORMAT_VERSION, "written_by": __version__}
    arrays: dict[str, Any] = {}
    for key, section in sections.items():
        values = {}
        for name, value in section["fitted"].items():
            twins = [other for other, array in arrays.items() if array is value]
            if twins and not twins[0].startswith(f"{key}."):
                header.setdefault("shared", {})[f"{key}.{name}"] = twins[0]
            elif isinstance(value, np.ndarray) and value.dtype != object:
                arrays[f"{key}.{name}"] = value
            else:
                values[name] = value
        header[key] = {**section, "fitted": values}
    text = json.dumps(header, default=_as_json, allow_nan=False)
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, header=np.array(text.encode("ascii")), **arrays)


@contextmanager
def reading_sections(path: FilePath) -> Iterator[dict[str, Section]]:
    """The file's sections. Whatever fails in the block is reported as a fault of the file."""
    with open(path, "rb") as file:
        try:
            yield _sections(_read_arrays(file))
        except NewerFormatError as error:
            raise ValueError(f"{path}: {error}") from None
        except (MemoryError, ImportError):
            raise
        except Exception as error:  # The zip, .npy and JSON readers each have several kinds.
            cause = f"{error} is missing." if isinstance(error, KeyError) else error
            raise ValueError(f"{path} is damaged or is not a lowdim model: {cause}") from error


def _as_json(value: object) -> object:
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        return np.where(array != array, np.array(None), array).tolist()  # JSON has no NaN.
    if isinstance(value, range):
        return list(value)
    if callable(value) or isinstance(value, np.random.RandomState):
        return None  # A callback or a generator steers a fit, and is no part of its result.
    raise TypeError(f"A parameter with the value {value!r} cannot be saved.")


def _read_arrays(file: Any) -> dict[str, NDArray[Any]]:
    if not zipfile.is_zipfile(file):
        raise ValueError("it is not a complete .npz archive.")
    with zipfile.ZipFile(file) as archive:
        if (member := archive.testzip()) is not None:
            raise ValueError(f"the checksum of {member} is wrong.")
    file.seek(0)
    with np.load(file, allow_pickle=False) as arrays:
        return dict(arrays)


def _sections(arrays: dict[str, NDArray[Any]]) -> dict[str, Section]:
    header = json.loads(arrays.pop("header").item())
    check_version(version := header.pop("format_version"))
    del header["written_by"]
    arrays |= {name: arrays[twin] for name, twin in header.pop("shared", {}).items()}
    for full_name, array in arrays.items():
        key, _, name = full_name.partition(".")
        header[key]["fitted"][name] = array
    for section in header.values():
        section["format_version"] = version
        parameters, fitted = section["parameters"], section["fitted"]
        parameters.update({name: tuple(v) for name, v in parameters.items() if isinstance(v, list)})
        fitted.update({name: np.array(v, object) for name, v in fitted.items() if type(v) is list})
    return dict(header)
