"""The command line's choice and encoding of columns, as a step that a model file keeps."""

from typing import Any, ClassVar

import numpy as np

from lowdim._features.table_encoder import TableEncoder
from lowdim._frames.cells import as_categories
from lowdim._frames.frames import Frame
from lowdim._frames.rows import Data
from lowdim._io.state import FORMAT_VERSION


class Columns(TableEncoder):
    """Takes a table's columns by name, or an array's in order, then fills and scales them.

    Parameters
    ----------
    scale : str
        As for `TableEncoder`.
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
    forgives : bool
        Whether the command line takes a few unreadable cells for missing ones.
    """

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

    @classmethod
    def around(cls, encoder: TableEncoder) -> "Columns":
        """An encoder that was fitted in Python."""
        columns = cls(encoder.scale, encoder.missing)
        columns._restore(encoder._to_section()["fitted"], FORMAT_VERSION)
        return columns

    def transform(self, X: Data) -> Any:
        """The rows as the estimator saw them. An array that needs no change is not copied."""
        if self.text is not None:
            return [cell or "" for cell in as_categories(X[self.text]).cells()]
        rows = super().transform(X)
        if self.top_similarity is None:
            return rows
        return np.maximum(self.top_similarity - np.asarray(rows), 0)

    def _require_usable(self, frame: Frame) -> None:
        """The estimator judges gaps, which among distances are unknown pairs."""

    def _upgrade_fitted(self, fitted: dict[str, Any], version: int) -> None:
        if version < 2:
            fitted["_quantiles"], fitted["_levels"] = None, np.empty(0, object)
            fitted["_n_levels"] = np.zeros(len(fitted["unit_"]), np.int64)
