"""scikit-learn's LocallyLinearEmbedding on lowdim's core."""

from typing import Any, ClassVar

from sklearn.neighbors import NearestNeighbors

from lowdim import _core
from lowdim._estimators.graph.base import GraphEmbedding
from lowdim._estimators.graph.options import (
    CLASSICAL_METHODS,
    size_options,
    stopping_options,
)
from lowdim._estimators.graph.state import ATLAS_FIELDS
from lowdim._estimators.kept_rows import kept_rows
from lowdim._io.fields import Field, Value
from lowdim._validation.parameters import check_choice, check_real


class LocallyLinearEmbedding(GraphEmbedding):
    """Locally linear embedding with scikit-learn's parameters, defaults and scale.

    It gives scikit-learn's results, up to the sign of each axis, wherever those are right.
    `AffineLLE` usually gives a better map.

    Parameters
    ----------
    n_neighbors : int, default=5
        Copies of a row count once.
    n_components : int, default=2
    reg : float, default=1e-3
        The ridge of the "standard" weights and of `transform`, relative to the trace of a patch.
    eigen_solver : {"auto", "arpack", "dense"}, default="auto"
        Accepted and unused: the solver is chosen by the size of its factors.
    tol : float, default=1e-6
        The largest relative residual of an eigenpair.
    max_iter : int, default=100
        The most Lanczos steps. Running out warns.
    method : {"standard", "hessian", "modified", "ltsa"}, default="standard"
    hessian_tol, modified_tol : float
        Accepted and unused: neither method divides by a value that needs them.
    neighbors_algorithm : {"auto", "brute", "kd_tree", "ball_tree"}, default="auto"
        Used by `nbrs_` alone. The search is exact either way.
    random_state : int, RandomState or None
        Accepted and unused: fits always repeat.
    n_jobs : int, optional
        Threads; by default the cores that the process may use.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_rows, n_components)
        Each axis has length 1.
    reconstruction_error_ : float
        The sum of the eigenvalues.
    neighbor_recall_, plan_
        As in `AffineLLE`.
    nbrs_ : sklearn.neighbors.NearestNeighbors
        Fitted to the same rows each time that it is asked for.

    Examples
    --------
    >>> import lowdim
    >>> X, _ = lowdim.datasets.swiss_roll(1000, random_state=0)
    >>> lowdim.LocallyLinearEmbedding(n_neighbors=12).fit_transform(X).shape
    (1000, 2)
    """

    _method = _core.fit_lle
    _fields: ClassVar[dict[str, Field]] = ATLAS_FIELDS | {"reconstruction_error_": Value(float)}
    _n_neighbors: int
    verbose = False

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        n_components: int = 2,
        reg: float = 1e-3,
        eigen_solver: str = "auto",
        tol: float = 1e-6,
        max_iter: int = 100,
        method: str = "standard",
        hessian_tol: float = 1e-4,
        modified_tol: float = 1e-12,
        neighbors_algorithm: str = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.reg = reg
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.method = method
        self.hessian_tol = hessian_tol
        self.modified_tol = modified_tol
        self.neighbors_algorithm = neighbors_algorithm
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def nbrs_(self) -> NearestNeighbors:
        """scikit-learn's index of the fitted rows."""
        self._require_fitted()
        index = NearestNeighbors(
            n_neighbors=self._n_neighbors, algorithm=self.neighbors_algorithm, n_jobs=self.n_jobs
        )
        return index.fit(kept_rows(self))

    def _options(self) -> dict[str, Any]:
        check_choice("method", self.method, CLASSICAL_METHODS)
        check_choice("eigen_solver", self.eigen_solver, ["auto", "arpack", "dense"])
        searches = ["auto", "brute", "kd_tree", "ball_tree"]
        check_choice("neighbors_algorithm", self.neighbors_algorithm, searches)
        for name in ("reg", "hessian_tol", "modified_tol"):
            check_real(name, getattr(self, name), 0)
        return {
            "method": self.method,
            "reg": float(self.reg),
            "classical": True,
            "whiten": "never",
            "n_landmarks": "none",
            "scale": "length",
            **size_options(self, allow_auto=False),
            **stopping_options(self),
        }

    def _attributes(self, result: dict[str, Any]) -> dict[str, Any]:
        return {"reconstruction_error_": float(result["eigenvalues"].sum())}
