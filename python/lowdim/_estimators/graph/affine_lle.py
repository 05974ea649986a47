"""Affine-invariant locally linear embedding."""

from typing import Any, ClassVar

from lowdim import _core
from lowdim._estimators.graph.base import GraphEmbedding
from lowdim._estimators.graph.options import (
    CLASSICAL_METHODS,
    WHEN,
    eigen_options,
    landmark_options,
    size_options,
    space_options,
)
from lowdim._estimators.graph.state import ATLAS_FIELDS
from lowdim._io.fields import Field, Value
from lowdim._validation.parameters import check_choice, check_real


class AffineLLE(GraphEmbedding):
    """Locally linear embedding that shear and other affine maps leave unchanged.

    After Mehta et al. (2017). It unrolls data that lies on a thin, curved sheet.

    Parameters
    ----------
    n_components : int or "mle", default=2
        The dimension of the map; "mle" estimates it from the data.
    n_neighbors : "auto" or int, default="auto"
        At least 3, and above `n_components`. Copies of a row count once. "auto" is 12, but the
        "affine" method takes up to 24 on a curve.
    method : {"affine", "paper", "standard", "modified", "hessian", "ltsa"}, default="affine"
        "affine" rebuilds each row exactly within its tangent plane, and on a thin sheet also aligns
        whole patches; it checks its map, and mends a poor one. "paper" is the algorithm of Mehta
        et al. as published, for which "auto" means no whitening and no landmarks. "standard" uses
        regularised weights alone. The others put several constraints on each patch.
    whiten : "auto" or bool, default="auto"
        Whitening gives the affine invariance, but makes noise directions as large as the signal.
        "auto" whitens if that shows the data to be a thin sheet. If the "affine" method's map of
        that is poor, it keeps the unwhitened one where that measures better. "auto" also leaves
        out directions that hold only noise.
    n_landmarks : "auto", int or None, default="auto"
        Fit on this many k-means centroids, and place the rows among them. "auto" does so when the
        rows are noisy or above 150,000, or above 12,000 on a sheet of three dimensions or more.
        None fits on every row.
    restore_lengths : "auto" or bool, default="auto"
        Move the "affine" method's map until it has the lengths of the paths through the graph.
        "auto" does if the map of a sheet loses neighbours, and then keeps more, and always for a
        curve's single axis.
    label_weight : float, default=0
        From 0 to 1. Above 0, `fit` takes labels, and rows of different classes count as further
        apart by this share of the data's diameter (de Ridder et al., 2003). Classes that no longer
        touch are mapped apart. `transform` needs no labels.
    homogenize : bool, default=False
        Choose neighbours by their distance over the root of both rows' mean distances to their own
        neighbours, so that patches lean less towards dense regions.
    reg : float, default=1e-3
        The ridge of the "standard" and "modified" weights, relative to the trace of a patch.
        "paper" uses it where least squares has many solutions.
    metric : {"euclidean", "cosine"}, default="euclidean"
        "cosine" scales each row to length 1 first.
    eigen_solver : {"auto", "direct", "iterative"}, default="auto"
        "auto" predicts the size of the sparse factors, and iterates if they would be too large.
    tol : float, default=1e-6
        The largest relative residual of an eigenpair.
    max_iter : int, default=300
        The most Lanczos steps. Running out warns.
    random_state : int, RandomState or None
        Chooses the centroids. None is a fixed seed, so fits repeat.
    n_jobs : int, optional
        Threads; by default the cores that the process may use.
    verbose : "auto" or bool, default="auto"
        Whether to show a progress bar; "auto" does on a terminal, after two seconds.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_rows, n_components_)
        Each axis has mean 0 and variance 1 over the distinct rows, or over the centroids.
    n_components_ : int
    n_neighbors_ : int
        The size of the usual patch.
    neighbor_recall_ : float
        The share of a row's neighbours that are as near on the map, once its axes are scaled to
        match. It is measured among all rows and among a sample, which looks past noise, and is the
        better of the two. Good maps of sheets reach 0.8, and one below 0.5 warns.
    intrinsic_dimension_ : float
        The maximum-likelihood estimate after any whitening and without directions of noise, on up
        to 2,000 rows. A tightly wound sheet that shows only in a larger sample is judged on up to
        50,000.
    whitened_ : bool
    n_landmarks_ : int or None
        The number of centroids, or None if the rows themselves were used.
    eigenvalues_ : ndarray of shape (n_components_,)
        The reconstruction cost of each axis, before any lengths were restored.
    component_labels_ : ndarray of shape (n_rows,)
        Each row's connected part of the neighbour graph. The largest is 0, and it is the one that
        `intrinsic_dimension_`, `whitened_` and `eigenvalues_` describe.
    plan_ : dict
        What ran: the "space" ("input" or "whitened"), the "objective", the number of "neighbors",
        their "search" ("exact", "approximate" or "given"), the number of "landmarks" (0 for none),
        the "solver" and, for the "affine" method without labels, "lengths_restored".
    n_iter_ : int
        The eigensolver's steps.

    Examples
    --------
    >>> import numpy as np
    >>> import lowdim
    >>> X, _ = lowdim.datasets.swiss_roll(2000, random_state=0)
    >>> sheared = X @ [[1, 0, 5], [10, 1, 0], [0, 0, 1]]
    >>> Y = lowdim.AffineLLE().fit_transform(X)
    >>> np.allclose(lowdim.AffineLLE().fit_transform(sheared), Y, atol=1e-5)
    True
    """

    _method = _core.fit_lle
    _sample_options: ClassVar[dict[str, Any]] = {"is_sample": True}
    _fields: ClassVar[dict[str, Field]] = ATLAS_FIELDS | {
        "n_components_": Value(int),
        "n_landmarks_": Value(int, optional=True),
        "n_iter_": Value(int),
    }

    def __init__(
        self,
        n_components: int | str = 2,
        *,
        n_neighbors: int | str = "auto",
        method: str = "affine",
        whiten: bool | str = "auto",
        n_landmarks: int | str | None = "auto",
        restore_lengths: bool | str = "auto",
        label_weight: float = 0,
        homogenize: bool = False,
        reg: float = 1e-3,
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
        self.method = method
        self.whiten = whiten
        self.n_landmarks = n_landmarks
        self.restore_lengths = restore_lengths
        self.label_weight = label_weight
        self.homogenize = homogenize
        self.reg = reg
        self.metric = metric
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _options(self) -> dict[str, Any]:
        check_choice("method", self.method, ["affine", "paper", *CLASSICAL_METHODS])
        check_real("reg", self.reg, 0)
        check_choice("restore_lengths", self.restore_lengths, list(WHEN))
        check_real("label_weight", self.label_weight, 0, 1)
        check_choice("homogenize", self.homogenize, [True, False])
        return {
            "restore_lengths": WHEN[self.restore_lengths],
            "label_weight": float(self.label_weight),
            "homogenize": bool(self.homogenize),
            "method": self.method,
            "reg": float(self.reg),
            **size_options(self, allow_mle=True),
            **space_options(self, needs_coordinates=True),
            **landmark_options(self),
            **eigen_options(self),
        }

    def _attributes(self, result: dict[str, Any]) -> dict[str, Any]:
        return {
            "n_components_": result["places"].shape[1],
            "n_landmarks_": result["n_landmarks"] or None,
            "n_iter_": max(1, result["n_iter"]),
        }
