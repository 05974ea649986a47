"""The versioned fitted state that pickles and model files share, and its checks."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from lowdim._io.fields import Array, Field, Record, Value

#: Raised by each release that changes what is stored. `Stored` converts the older formats.
FORMAT_VERSION = 4

#: What scikit-learn records of the columns.
_COLUMN_FIELDS: Mapping[str, Field] = {
    "n_features_in_": Value(int),
    "feature_names_in_": Array("object", ("features",), optional=True),
}


class NewerFormatError(ValueError):
    """The state may be sound, but this release cannot tell."""


def fitted_state(model: object, fields: Mapping[str, Field]) -> dict[str, Any]:
    """The fitted attributes that `model` has. Arrays are not copied."""
    attributes = vars(model)
    return {name: attributes[name] for name in (*_COLUMN_FIELDS, *fields) if name in attributes}


def check_version(version: object) -> None:
    """Require a format that this release reads."""
    if type(version) is not int or version < 1:
        raise ValueError(f"its format version is {version!r}, which is not a positive integer.")
    if version > FORMAT_VERSION:
        raise NewerFormatError(
            f"This model has format version {version}, and this release of lowdim reads up to "
            f"{FORMAT_VERSION}; upgrade lowdim."
        )


def checked_state(state: Mapping[str, Any], fields: Mapping[str, Field]) -> dict[str, Any]:
    """`state` as attributes that the core can read, or a ValueError that names the first fault."""
    fields = {**_COLUMN_FIELDS, **fields}
    if unknown := state.keys() - fields.keys():
        raise ValueError(f"{min(unknown)} is not an attribute of this estimator.")
    lengths = {"features": _checked_value("n_features_in_", state.get("n_features_in_"), int)}
    checked: dict[str, Any] = {}
    for name, field in fields.items():
        if name not in state:
            if name != "feature_names_in_":
                raise ValueError(f"{name} is missing.")
        elif state[name] is None and field.optional:
            checked[name] = None
        elif isinstance(field, Value):
            checked[name] = _checked_value(name, state[name], field.kind)
        elif isinstance(field, Record):
            checked[name] = _checked_record(name, state[name])
        else:
            checked[name] = _checked_array(name, state[name], field, lengths)
    for name, field in fields.items():
        if isinstance(field, Array) and field.below and checked[name] is not None:
            indices, end = checked[name], lengths.get(field.below, 0)
            if indices.size and not 0 <= indices.min() <= indices.max() < end:
                raise ValueError(f"{name} holds an index outside its {end} {field.below}.")
    return checked


def _checked_value(name: str, value: Any, kind: type) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if (isinstance(value, float) and not math.isfinite(value)) or type(value) is not kind:
        raise ValueError(f"{name} is {value!r}, which is not a valid {kind.__name__}.")
    return value


def _checked_record(name: str, record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise ValueError(f"{name} is {record!r}, which is not a dict.")
    checked = {}
    for key, value in record.items():
        kind = type(value.item() if isinstance(value, np.generic) else value)
        if not isinstance(key, str) or kind not in (bool, int, float, str, type(None)):
            raise ValueError(f"{name} holds {key!r}: {value!r}, which is not a name and a value.")
        checked[key] = _checked_value(f"{name}[{key!r}]", value, kind)
    return checked


def _checked_array(name: str, value: Any, field: Array, lengths: dict[str, int]) -> Any:
    """Also records in `lengths` the named lengths that it meets first."""
    if not isinstance(value, np.ndarray):
        raise ValueError(f"{name} is not an array.")
    dtypes = [field.dtype] if isinstance(field.dtype, str) else field.dtype
    if value.dtype.name not in dtypes:
        raise ValueError(f"{name} holds {value.dtype}, and not {' or '.join(dtypes)}.")
    expected = field.shape
    if value.ndim == len(expected):
        expected = tuple(
            lengths.setdefault(length, found) if isinstance(length, str) else length
            for length, found in zip(field.shape, value.shape, strict=True)
        )
    if value.shape != expected:
        raise ValueError(f"{name} has shape {value.shape}, and not {expected}.")
    if value.dtype.kind == "f" and not field.has_gaps and not np.isfinite(value).all():
        raise ValueError(f"{name} holds NaN or infinity.")
    if value.dtype == object and not all(isinstance(item, str) for item in value.flat):
        raise ValueError(f"{name} holds something other than text.")
    return np.require(value, value.dtype.name, ["C", "A", "E"])
