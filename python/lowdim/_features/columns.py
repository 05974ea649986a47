"""The command line's choice and encoding of columns, as a step that a model file keeps."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._features.table_encoder import SCALES, TableEncoder
from lowdim._features.tails import measure_tails, tamed, untamed
from lowdim._features.weights import column_weights
from lowdim._frames.cells import as_categories
from lowdim._frames.frames import Frame
from lowdim._frames.rows import Data
from lowdim._io.fields import Array, Field
from lowdim._io.state import FORMAT_VERSION

#: The scale of `explore`: tails are tamed, and columns weighted by their signs of groups.
BALANCED = "balanced"
SAMPLED_ROWS = 5000
_UNBALANCED = {"_tails": None, "_weights": None}


class Columns(TableEncoder):
    """Takes a table's columns by name, or an array's in order, then fills and scales them.

    Parameters
    ----------
    scale : str
        As for `TableEncoder`, or "balanced".
    missing : {"error", "drop", "mean", "median"}
        The command line carries out the first two.
    id, label : str or None
        The columns that the command line copies to its output.
    use : str or None
        The matrix that it takes from a file which holds several.
    top_similarity : float or None
        If the cells are similarities, the one that stands for a distance of 0.
    exclude : tuple of str
        The columns that the fit's output left out, and that later outputs leave out too.
    text : str or None
        If texts are mapped, their column, whose cells `transform` then gives.
    images : str or None
        If the rows have images, their column or their shape.
    forgives : bool
        Whether a few unreadable cells count as missing, and a sample may set the scales.
    """

    _fields: ClassVar[Mapping[str, Field]] = {
        **TableEncoder._fields,
        "_tails": Array("float64", (4, "numbers"), optional=True),
        "_weights": Array("float64", ("encoded",), optional=True),
    }
    _tails: Any
    _weights: Any
    _SCALES: ClassVar[list[str]] = [*SCALES, BALANCED]
    _MISSING: ClassVar[list[str]] = ["error", "drop", "mean", "median"]
    categorical = ()

    def __init__(
        self,
        scale: str = "none",
        missing: str = "error",
        id: str | None = None,
        label: str | None = None,
        use: str | None = None,
        top_similarity: float | None = None,
        exclude: tuple[str, ...] = (),
        text: str | None = None,
        forgives: bool = False,
        images: str | None = None,
    ) -> None:
        self.scale = scale
        self.missing = missing
        self.id = id
        self.label = label
        self.use = use
        self.top_similarity = top_similarity
        self.exclude = exclude
        self.text = text
        self.forgives = forgives
        self.images = images

    @classmethod
    def around(cls, encoder: TableEncoder) -> "Columns":
        """An encoder that was fitted in Python."""
        columns = cls(encoder.scale, encoder.missing)
        columns._restore(encoder._to_section()["fitted"] | _UNBALANCED, FORMAT_VERSION)
        return columns

    def fit(self, X: Data, y: None = None) -> Self:
        """A balanced scale needs a `Frame`."""
        super().fit(X)
        if self.scale == BALANCED:
            some, counts = X[_some_rows(X)], self._n_levels[self._n_levels > 0].tolist()
            numbers = (self._bent(some.numbers) - self.offset_) / self.unit_
            order = np.argsort(np.argsort(self._is_level(), kind="stable"))
            self._weights = column_weights(numbers, self._codes(some), counts)[order]
        return self

    def lightened(self) -> list[int]:
        """The columns that count less than half."""
        if self._weights is None:
            return []
        sizes = np.maximum(self._n_levels, 1)
        weights = np.maximum.reduceat(self._weights, np.cumsum(sizes) - sizes)
        return np.flatnonzero(weights < weights.max() / 2).tolist()

    def inverse_transform(self, X: Data) -> NDArray[Any]:
        return super().inverse_transform(X if self._weights is None else X / self._weights)

    def transform(self, X: Data) -> Any:
        """The rows as the estimator saw them. An array that needs no change is not copied."""
        if self.text is not None:
            return [cell or "" for cell in as_categories(X[self.text]).cells()]
        if self.images in getattr(self, "feature_names_in_", ()):
            return list(X[self.images])
        rows = super().transform(X)
        if self._weights is not None:
            return (
                rows @ sparse.diags_array(self._weights)
                if sparse.issparse(rows)
                else rows * self._weights
            )
        if self.top_similarity is None:
            return rows
        return np.maximum(self.top_similarity - np.asarray(rows), 0)

    def _measure(self, frame: Frame) -> None:
        self.__dict__.update(_UNBALANCED)
        if not (self.forgives and self.scale in ("none", BALANCED)) or sparse.issparse(
            frame.numbers
        ):
            return super()._measure(frame)
        some = frame[_some_rows(frame)]
        super()._measure(frame if np.isnan(some.numbers).all(axis=0).any() else some)
        if self.scale == BALANCED:
            self._tails, self.offset_, self.unit_ = measure_tails(some.numbers)

    def _bent(self, X: NDArray[Any]) -> NDArray[Any]:
        return super()._bent(X) if self._tails is None else tamed(X, self._tails)

    def _unbent(self, X: NDArray[Any]) -> NDArray[Any]:
        return super()._unbent(X) if self._tails is None else untamed(X, self._tails)

    def _check_fields(self) -> None:
        super()._check_fields()
        if self._weights is not None and len(self._weights) != len(self._is_level()):
            raise ValueError("_weights does not have a value for each encoded column.")

    def _require_usable(self, frame: Frame) -> None:
        """The estimator judges gaps, which among distances are unknown pairs."""

    def _upgrade_fitted(self, fitted: dict[str, Any], version: int) -> None:
        fitted |= _UNBALANCED
        if version < 2:
            fitted["_quantiles"], fitted["_levels"] = None, np.empty(0, object)
            fitted["_n_levels"] = np.zeros(len(fitted["unit_"]), np.int64)


def _some_rows(frame: Frame) -> Any:
    if len(frame) <= SAMPLED_ROWS:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(len(frame), SAMPLED_ROWS, replace=False))
