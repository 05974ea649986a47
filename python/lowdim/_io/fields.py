"""Declarations of an estimator's fitted attributes, which model files are checked against."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Array:
    """A fitted NumPy array.

    A name in `shape` stands for one length throughout a model; ``"features"`` is
    ``n_features_in_``. Floats must be finite, and objects text. With `below`, the values are
    indices in [0, that length). An `optional` attribute may be None, and floats that `has_gaps`
    need not be finite.
    """

    dtype: str | tuple[str, ...]
    shape: tuple[str | int, ...]
    below: str | None = None
    optional: bool = False
    has_gaps: bool = False


@dataclass(frozen=True)
class Value:
    """A fitted bool, int, float or str. An `optional` attribute may be None."""

    kind: type
    optional: bool = False


@dataclass(frozen=True)
class Record:
    """A fitted dict from names to bools, ints, floats, strs or None."""

    optional: bool = False


Field = Array | Value | Record
