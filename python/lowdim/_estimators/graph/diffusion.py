"""The two methods that embed by the slow modes of a random walk on the neighbour graph."""

from typing import Any, ClassVar

from lowdim import _core
from lowdim._estimators.graph.base import GraphEmbedding
from lowdim._estimators.graph.options import (
    bandwidth_options,
    eigen_options,
    size_options,
    space_options,
)
from lowdim._estimators.graph.state import ATLAS_FIELDS
from lowdim._io.fields import Field, Value
from lowdim._validation.parameters import check_choice, check_real


class LaplacianEigenmaps(GraphEmbedding):
    """A map that keeps neighbours close, under a heat kernel (Belkin and Niyogi, 2003).

    Parameters
    ----------
    n_components : int, default=2
    n_neighbors : "auto" or int, default="auto"
        Two rows are joined if either is among the other's neighbours. "auto" is 12. Copies count
        once.
    bandwidth : "auto" or float, default="auto"
        An edge weighs exp(-(length / bandwidth)²), and at least 1e-4. "auto" is the distance
        within which nine rows in ten have all their neighbours.
    skip_harmonics : bool, default=False
        Pass over the modes that are functions of the axes before them (Dsilva et al., 2018), so
        that a long strip is unrolled and not drawn as a curve. It solves for more modes.
    whiten : "auto" or bool, default=False
        As in `AffineLLE`. The bandwidth is then in whitened units.
    metric : str, default="euclidean"
        Any of `NeighborIndex`, or "precomputed". "cosine" is the Euclidean distance between rows
        scaled to length 1. In any but those two, new rows are placed at a weighted mean of their
        neighbours' places.
    eigen_solver : {"auto", "direct", "iterative"}, default="auto"
        "auto" predicts the size of the sparse factors, and iterates if they would be too large.
    tol : float, default=1e-6
        The largest relative residual of an eigenpair.
    max_iter : int, default=300
        The most Lanczos steps. Running out warns.
    random_state : int, RandomState or None
        Chooses the sample of a Dask array. Other fits always repeat.
    n_jobs : int, optional
        Threads; by default the cores that the process may use.
    verbose : "auto" or bool, default="auto"
        Whether to show a progress bar; "auto" does on a terminal, after two seconds.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_rows, n_components)
        Each axis has mean 0 and variance 1 when rows are weighted by their degrees.
    eigenvalues_ : ndarray of shape (n_components,)
        Of L y = λ D y, rising.
    bandwidth_ : float
    n_neighbors_, neighbor_recall_, intrinsic_dimension_, whitened_, component_labels_, plan_
        As in `AffineLLE`, and so is `n_iter_`.

    Examples
    --------
    >>> import lowdim
    >>> X, _ = lowdim.datasets.punctured_sphere(1000, random_state=0)
    >>> lowdim.LaplacianEigenmaps().fit_transform(X).shape
    (1000, 2)
    """

    _method = _core.fit_diffusion
    _fields: ClassVar[dict[str, Field]] = ATLAS_FIELDS | {
        "bandwidth_": Value(float),
        "n_iter_": Value(int),
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int | str = "auto",
        bandwidth: float | str = "auto",
        skip_harmonics: bool = False,
        whiten: bool | str = False,
        metric: str = "euclidean",
        eigen_solver: str = "auto",
        tol: float = 1e-6,
        max_iter: int = 300,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.bandwidth = bandwidth
        self.skip_harmonics = skip_harmonics
        self.whiten = whiten
        self.metric = metric
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _options(self) -> dict[str, Any]:
        check_choice("skip_harmonics", self.skip_harmonics, [True, False])
        return {
            "skip_harmonics": bool(self.skip_harmonics),
            **bandwidth_options(self),
            "alpha": 0.0,
            "diffusion_time": 0.0,
            **size_options(self),
            **space_options(self),
            **eigen_options(self),
        }

    def _attributes(self, result: dict[str, Any]) -> dict[str, Any]:
        return {"bandwidth_": result["bandwidth"], "n_iter_": max(1, result["n_iter"])}


class DiffusionMap(LaplacianEigenmaps):
    """A map whose distances say how slowly a random walk spreads (Coifman and Lafon, 2006).

    Parameters
    ----------
    alpha : float, default=1.0
        From 0 to 1: how much of the sampling density is divided out. At 1 the map follows the
        manifold's shape alone.
    diffusion_time : float, default=1.0
        The walk's steps. Each axis is multiplied by its eigenvalue to this power.
    **others
        As in `LaplacianEigenmaps`, which is this method with both of the above at 0.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_rows, n_components)
    eigenvalues_ : ndarray of shape (n_components,)
        Of the walk's transition matrix, falling from just below 1.
    bandwidth_, neighbor_recall_ and the others
        As in `LaplacianEigenmaps`.

    Examples
    --------
    >>> import lowdim
    >>> X, _ = lowdim.datasets.corner_planes(1000, random_state=0)
    >>> lowdim.DiffusionMap(diffusion_time=10).fit_transform(X).shape
    (1000, 2)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int | str = "auto",
        bandwidth: float | str = "auto",
        alpha: float = 1.0,
        diffusion_time: float = 1.0,
        skip_harmonics: bool = False,
        whiten: bool | str = False,
        metric: str = "euclidean",
        eigen_solver: str = "auto",
        tol: float = 1e-6,
        max_iter: int = 300,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        super().__init__(
            n_components,
            n_neighbors=n_neighbors,
            bandwidth=bandwidth,
            skip_harmonics=skip_harmonics,
            whiten=whiten,
            metric=metric,
            eigen_solver=eigen_solver,
            tol=tol,
            max_iter=max_iter,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.alpha = alpha
        self.diffusion_time = diffusion_time

    def _options(self) -> dict[str, Any]:
        check_real("alpha", self.alpha, 0, 1)
        check_real("diffusion_time", self.diffusion_time, 0)
        own = {"alpha": float(self.alpha), "diffusion_time": float(self.diffusion_time)}
        return super()._options() | own | {"eigenvalues_of": "transition"}
