"""The five steps of Mehta et al. (2017), as lowdim reads them, with dense matrices.

A neighbourhood is a row of indices. Where it is shorter than the others, -1 fills the gaps.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


class AffineLLE:
    """AffineLLE in NumPy alone, for a few thousand rows in one piece. For reading and testing.

    It has no landmarks, does not decide for itself whether to whiten, drops no edges of a noisy
    sheet, and leaves folds and lengths as they are.

    Parameters
    ----------
    n_components : int or "mle"
    n_neighbors : int
    method : {"affine", "paper", "standard"}
        "paper" is the algorithm as published.
    whiten : "auto" or bool
        "auto" whitens for every method but "paper".
    reg : float
        The ridge of the "standard" and "paper" weights, relative to the trace of a patch.
    """

    def __init__(
        self,
        n_components: int | str = 2,
        *,
        n_neighbors: int = 12,
        method: str = "affine",
        whiten: bool | str = "auto",
        reg: float = 1e-3,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.method = method
        self.whiten = whiten
        self.reg = reg

    def fit(self, X: ArrayLike) -> Self:
        """Set ``embedding_``, ``eigenvalues_``, ``intrinsic_dimension_`` and ``n_components_``."""
        X, copies = np.unique(np.asarray(X, dtype=float), axis=0, return_inverse=True)
        self.centre_ = X.mean(axis=0)
        whiten = self.method != "paper" if self.whiten == "auto" else self.whiten
        self.axes_ = self.whitening(X) if whiten else np.eye(X.shape[1])
        Z = self.points_ = (X - self.centre_) @ self.axes_

        distances, neighbors = self.neighbors(Z, max(self.n_neighbors, min(10, len(Z) - 1)))
        self.intrinsic_dimension_ = self.dimension(distances[:, :10])
        mle = self.n_components == "mle"
        d = self.n_components_ = round(self.intrinsic_dimension_) if mle else int(self.n_components)
        neighbors = self.not_collinear(Z, neighbors[:, : self.n_neighbors], d)

        is_thin = self.method == "affine" and self.intrinsic_dimension_ <= d + 0.5
        if is_thin:
            neighbors = self.without_jumps(Z, neighbors, d)
        if self.method == "affine":
            weights = self.affine_weights(Z, neighbors, Z, d)
        elif self.method == "paper":
            weights = self.paper_weights(Z, neighbors, self.reg)
        else:
            weights = self.standard_weights(Z, neighbors, self.reg)
        A = np.eye(len(Z))
        np.subtract.at(A, (np.arange(len(Z))[:, None], neighbors), weights)
        if is_thin:
            trust = 1 / (1 + _roughness(_patches(Z, neighbors)[1], d) * len(Z) / 10)
            M = A.T @ (trust[:, None] * A) + self.alignment(Z, neighbors, d, trust)
        else:
            M = A.T @ A

        self.eigenvalues_, self.places_ = self.embed(M, d)
        self.embedding_ = self.places_[copies.ravel()]
        return self

    def fit_transform(self, X: ArrayLike) -> Array:
        """Fit, and return ``embedding_``."""
        return self.fit(X).embedding_

    def transform(self, X: ArrayLike) -> Array:
        """Place rows by affine weights that favour the nearest fitted rows."""
        Z = (np.asarray(X, dtype=float) - self.centre_) @ self.axes_
        distances, neighbors = self.neighbors(self.points_, self.n_neighbors, Z)
        closeness = 1 / (distances**2 + 1e-10 * distances[:, -1:] ** 2)
        weights = self.affine_weights(self.points_, neighbors, Z, self.n_components_, closeness)
        return np.einsum("pk,pkd->pd", weights, self.places_[neighbors])

    @staticmethod
    def whitening(X: Array) -> Array:
        """Step 1. After these axes, two affine images of the data differ by a rotation."""
        _, spreads, directions = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
        kept = spreads > 1e-10 * spreads[0]
        return directions[kept].T / spreads[kept] * np.sqrt(len(X))

    @staticmethod
    def dimension(distances: Array) -> float:
        """Step 2. The estimate of Levina and Bickel, with the inverses averaged."""
        return float(1 / np.log(distances[:, -1:] / distances[:, :-1]).mean())

    @staticmethod
    def neighbors(Z: Array, k: int, queries: Array | None = None) -> tuple[Array, Array]:
        """Step 3. The distances to the k nearest rows, and their indices."""
        Q = Z if queries is None else queries
        squares = (Z**2).sum(axis=1) - 2 * Q @ Z.T
        if queries is None:
            np.fill_diagonal(squares, np.inf)
        nearest = np.sort(np.argpartition(squares, k - 1, axis=1)[:, :k], axis=1)
        distances = np.linalg.norm(Z[nearest] - Q[:, None], axis=2)
        order = np.argsort(distances, axis=1, kind="stable")
        return np.take_along_axis(distances, order, 1), np.take_along_axis(nearest, order, 1)

    @staticmethod
    def not_collinear(Z: Array, neighbors: Array, d: int) -> Array:
        """Step 3. Where the neighbours span too little, add the nearest on either side."""
        _, spreads, directions = _patches(Z, neighbors)
        added = np.full((len(Z), 2 * d), -1)
        for row in np.flatnonzero(spreads[:, d - 1] < 1e-3 * spreads[:, 0]):
            offsets = Z - Z[row]
            lengths = np.linalg.norm(offsets, axis=1)
            along = offsets @ directions[row, spreads[row] >= 1e-3 * spreads[row, 0]].T
            steep = np.flatnonzero(np.linalg.norm(along, axis=1) < lengths / 2)
            steep = steep[np.argsort(lengths[steep])]
            sides = offsets[steep] @ offsets[steep[:1]].sum(axis=0)
            nearest = np.r_[steep[sides > 0][:d], steep[sides < 0][:d]]
            added[row, : len(nearest)] = nearest
        return np.hstack([neighbors, added]) if added.max() >= 0 else neighbors

    @staticmethod
    def without_jumps(Z: Array, neighbors: Array, d: int) -> Array:
        """Step 3. Drop the edges that jump between layers, and fill the lists up again."""
        offsets = np.where(neighbors[..., None] >= 0, Z[neighbors] - Z[:, None], 0)
        is_flat = _roughness(np.linalg.svd(offsets, compute_uv=False), d) < 0.03
        if not 0.25 <= is_flat.mean() < 1:
            return neighbors
        nearest = np.where(
            is_flat[:, None] | (np.arange(neighbors.shape[1]) < 3 * d), neighbors, -1
        )
        # A cautious first graph, which leaves every large loop open, gives the second its planes.
        first = _woven(neighbors, offsets, _planes(Z, nearest, d), level=-1)
        second = _woven(neighbors, offsets, _planes(Z, _refilled(Z, first, d + 2), d), level=0.2)
        return _refilled(Z, second, int((neighbors >= 0).sum(axis=1).min()))

    @staticmethod
    def affine_weights(
        Z: Array, neighbors: Array, targets: Array, d: int, importance: Array | float = 1.0
    ) -> Array:
        """Step 4. Least-norm weights that sum to one and rebuild each target in a tangent plane."""
        shares = importance * (neighbors >= 0)
        shares /= shares.sum(axis=1, keepdims=True)
        scores, spreads, directions = _patches(Z, neighbors, shares)
        offsets = targets - np.einsum("pk,pkn->pn", shares, Z[neighbors])
        within = np.einsum("pn,pdn->pd", offsets, directions[:, :d]) / spreads[:, :d]
        return shares + np.sqrt(shares) * np.einsum("pkd,pd->pk", scores[..., :d], within)

    @staticmethod
    def standard_weights(Z: Array, neighbors: Array, reg: Array | float) -> Array:
        """Step 4, as Roweis and Saul have it."""
        listed = (neighbors >= 0)[..., None]
        offsets = listed * (Z[neighbors] - Z[:, None])
        gram = offsets @ offsets.mT
        gram += (reg * np.trace(gram, axis1=1, axis2=2))[:, None, None] * np.eye(gram.shape[1])
        weights = np.linalg.solve(gram, listed)[..., 0]
        return weights / weights.sum(axis=1, keepdims=True)

    @classmethod
    def paper_weights(cls, Z: Array, neighbors: Array, reg: float) -> Array:
        """Step 4, as the paper's equation 4. A ridge chooses where that has many solutions."""
        spreads = _patches(Z, neighbors)[1]
        ranks = (spreads > 1e-5 * spreads[:, :1]).sum(axis=1)
        is_unique = ranks == (neighbors >= 0).sum(axis=1) - 1
        return cls.standard_weights(Z, neighbors, np.where(is_unique, 1e-13, reg))

    @staticmethod
    def alignment(Z: Array, neighbors: Array, d: int, trust: Array) -> Array:
        """The cost of a map that is not affine on each patch, which keeps a sparse sheet rigid."""
        listed = (neighbors >= 0)[..., None]
        constant = listed / np.sqrt(listed.sum(axis=1, keepdims=True))
        basis = np.concatenate([constant, _patches(Z, neighbors)[0][..., :d]], axis=2)
        blocks = listed * np.eye(neighbors.shape[1]) - basis @ basis.mT
        M = np.zeros((len(Z), len(Z)))
        np.add.at(M, (neighbors[:, :, None], neighbors[:, None, :]), trust[:, None, None] * blocks)
        return M

    @staticmethod
    def embed(M: Array, d: int) -> tuple[Array, Array]:
        """Step 5. The bottom eigenpairs after the constant, at unit variance, skewed right."""
        values, vectors = np.linalg.eigh(M + np.abs(M).sum(axis=1).max() / len(M))
        Y = vectors[:, :d] * np.sqrt(len(M))
        return values[:d], Y * np.sign((Y**3).sum(axis=0))


def _planes(Z: Array, neighbors: Array, d: int) -> Array:
    """For each row, the tangent plane of the flattest patch among its own and its 3 nearest."""
    rows = np.arange(len(Z))
    patches = np.c_[rows, neighbors]
    _, spreads, directions = _patches(Z, patches)
    near = patches[:, :4]
    return np.asarray(directions[near[rows, _roughness(spreads, d)[near].argmin(axis=1)], :d])


def _woven(neighbors: Array, offsets: Array, planes: Array, level: float) -> list[list[int]]:
    """Take the edges from the shortest and most level on. Keep one that joins two pieces, and one
    that is not steep if its ends are within four steps or its slope is below `level`."""
    squares = (offsets**2).sum(axis=2) + 1e-300
    here = np.einsum("pkn,pdn->pkd", offsets, planes)
    there = np.einsum("pkn,pkdn->pkd", offsets, planes[neighbors])
    slopes = 1 - (here**2 + there**2).sum(axis=2) / (2 * squares)
    pieces = np.arange(len(neighbors))
    links: list[set[int]] = [{row} for row in range(len(neighbors))]
    is_kept = np.zeros(neighbors.shape, bool)

    def within_two(row: int) -> set[int]:
        return set().union(*(links[other] for other in links[row]))

    for edge in np.argsort(squares * (1 + 3 * slopes), axis=None, kind="stable"):
        row, at = divmod(int(edge), neighbors.shape[1])
        other = int(neighbors[row, at])
        if other >= 0 and (
            pieces[row] != pieces[other]
            or (
                slopes[row, at] <= 0.501
                and (slopes[row, at] < level or within_two(row) & within_two(other))
            )
        ):
            is_kept[row, at] = True
            links[row].add(other)
            links[other].add(row)
            pieces[pieces == pieces[row]] = pieces[other]
    return [listed[kept].tolist() for listed, kept in zip(neighbors, is_kept, strict=True)]


def _refilled(Z: Array, lists: list[list[int]], fewest: int) -> Array:
    """Fill each list up with the nearest of the rows that are the fewest steps away."""
    links = [set(listed) for listed in lists]
    for row, listed in enumerate(lists):
        for other in listed:
            links[other].add(row)
    filled = np.full((len(Z), fewest + max(map(len, lists))), -1)
    for row, listed in enumerate(lists):
        if len(listed) < fewest:
            met = {row}
            while len(met) <= fewest:
                met |= set().union(*(links[other] for other in met))
            near = sorted(met - {row}, key=lambda other: np.linalg.norm(Z[other] - Z[row]))
            listed = [other for at, other in enumerate(near) if at < fewest or other in listed]
        filled[row, : len(listed)] = listed
    return filled


def _roughness(spreads: Array, d: int) -> Array:
    """The share of each patch's variance that lies outside its plane."""
    return (spreads[:, d:] ** 2).sum(axis=1) / (spreads**2).sum(axis=1)


def _patches(Z: Array, members: Array, shares: Array | None = None) -> tuple[Array, Array, Array]:
    """The singular value decomposition of each centred patch."""
    if shares is None:
        shares = (members >= 0) / (members >= 0).sum(axis=1, keepdims=True)
    centred = Z[members] - np.einsum("pk,pkn->pn", shares, Z[members])[:, None]
    return np.linalg.svd(np.sqrt(shares)[..., None] * centred, full_matrices=False)
