"""Isomap, exact or through landmarks."""

from typing import Any, ClassVar

from lowdim import _core
from lowdim._estimators.graph.base import GraphEmbedding
from lowdim._estimators.graph.options import landmark_options, size_options, space_options
from lowdim._estimators.graph.state import ATLAS_FIELDS
from lowdim._io.fields import Field, Value


class Isomap(GraphEmbedding):
    """A map that keeps distances along the manifold (Tenenbaum, de Silva and Langford, 2000).

    Parameters
    ----------
    n_components : int, default=2
    n_neighbors : "auto" or int, default="auto"
        "auto" is 12. Copies of a row count once.
    n_landmarks : "auto", int or None, default="auto"
        Measure paths from this many random rows alone. None uses all, in memory that grows with
        the square of the rows. "auto" uses all of up to 2,000 rows, and else about 100.
    whiten : "auto" or bool, default=False
        As in `AffineLLE`. The map is then in whitened units.
    metric : str, default="euclidean"
        Any of `NeighborIndex`, or "precomputed". "cosine" is the Euclidean distance between rows
        scaled to length 1. In any but those two, new rows are placed at a weighted mean of their
        neighbours' places.
    random_state : int, RandomState or None
        Chooses the landmarks. None is a fixed seed, so fits repeat.
    n_jobs : int, optional
        Threads; by default the cores that the process may use.
    verbose : "auto" or bool, default="auto"
        Whether to show a progress bar; "auto" does on a terminal, after two seconds.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_rows, n_components)
        In the units of the input.
    eigenvalues_ : ndarray of shape (n_components,)
        The sum of squares along each axis.
    n_landmarks_ : int or None
    n_neighbors_, neighbor_recall_, intrinsic_dimension_, whitened_, component_labels_, plan_
        As in `AffineLLE`.

    Examples
    --------
    >>> import lowdim
    >>> X, _ = lowdim.datasets.swiss_roll(5000, random_state=0)
    >>> lowdim.Isomap().fit(X).n_landmarks_
    100
    """

    _method = _core.fit_isomap
    _fields: ClassVar[dict[str, Field]] = ATLAS_FIELDS | {"n_landmarks_": Value(int, optional=True)}

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int | str = "auto",
        n_landmarks: int | str | None = "auto",
        whiten: bool | str = False,
        metric: str = "euclidean",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.n_landmarks = n_landmarks
        self.whiten = whiten
        self.metric = metric
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _options(self) -> dict[str, Any]:
        return size_options(self) | space_options(self) | landmark_options(self)

    def _attributes(self, result: dict[str, Any]) -> dict[str, Any]:
        return {"n_landmarks_": result["n_landmarks"] or None}
