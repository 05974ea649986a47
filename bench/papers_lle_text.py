"""The prose of the LLE part of docs/papers.md. What depends on the results is in `papers_lle`."""

INTRODUCTION = """
## AffineLLE: Mehta, Tyagi, Rao, Kumar and Chauhan (2017)

The paper judges its maps by eye. Here each also gets an R²: that of the worse true coordinate, when
both are regressed on the map. Tables summarise {n_samples} samples of each data set. Figures show the
first, coloured by its first true coordinate, with each axis of a map stretched to fill its panel.

LLE, Hessian LLE, LTSA and modified LLE (Zhang and Wang's, with several weights a row) are the
methods of `lowdim.LocallyLinearEmbedding`, which neither whitens nor changes the neighbours. PCA and
MDS are scikit-learn's. Everything but the number of neighbours is at its default.
"""

SMALL_ROLL = """
### Every method on the roll

As in the paper's figure 1: 800 rows and 8 neighbours. So few rows leave gaps, across which a
neighbour can lie on the next layer. The roll is four times as long as it is wide, so the two slowest
modes of Laplacian eigenmaps and of the diffusion map both run along it, and draw an arc. The times are medians of whole fits on the machine that wrote
this page; [benchmarks](benchmarks.md) has the large sizes.
"""

SHEAR = """
### Shear

As in the paper's figure 3: 2,000 rows and 12 neighbours. The paper does not give its matrix; a shear
of s here is (x, y, z) → (x + s y, y, z + s x / 2). Over all shears and samples, no coordinate of
AffineLLE's map moves by more than {change:.0e}.

The last three rows of the table show where the invariance comes from. They are
`AffineLLE(whiten=False)`, which is nearest to the paper's own steps, `Isomap(whiten=True)` and
`AffineLLE(method="ltsa")`.
"""

OTHER_SHEETS = """
### Corner planes and the punctured sphere

As in the paper's figure 4: 1,000 rows and 12 neighbours. The sphere cannot be flattened without
stretching, and its true coordinates are only one way of doing so, the stereographic one. A lower R²
there need not mean a worse map.
"""

DISCRIMINANT = """
### Errors of a linear discriminant

The paper's table 2 gives neither its labels nor its split, so **this is not the same experiment**,
and the numbers cannot be compared with the published ones. Our classes are the four quadrants of the
true coordinates, cut at their medians. All rows are mapped without labels, with 12 neighbours, and a
linear discriminant on the map is scored by stratified 10-fold cross-validation. The errors are means
over the samples. Even the true coordinates give some, as the discriminant's borders do not fall
exactly on the medians, and differences of a few tenths are noise.
"""

PUBLISHED_ERRORS = """
The paper's own averages are 8.10% for its method, 5.46% for Hessian LLE, 9.06% for Isomap, and
13.76% to 38.64% for the rest. Its text calls the first the lowest.
"""

DEPARTURES = """
### Where lowdim departs from the paper

The paper credits its invariance to affine weights. Ordinary LLE has those already: its weights sum to
one and may be negative. What shear changes is which rows are nearest. [AffineLLE](lle.md) describes
the steps in full.

| Departure | Reason |
|---|---|
| "Apply affine transformation" is read as whitening, and comes first | All affine images of the data then differ by a rotation, so they have the same neighbours |
| `whiten="auto"` whitens only thin sheets, so the map of other data is not invariant | Whitening makes noise directions as large as the signal |
| The map has 2 components unless `n_components="mle"` | Most maps are drawn, and real data often has ten dimensions or more |
| The weights are the least-norm ones that rebuild a row exactly in its tangent plane | The paper's least squares has many solutions when neighbours outnumber columns, and a ridge bends the map |
| On thin sheets of up to 20,000 rows, neighbours that jump between layers are dropped | One such edge folds the map |
| On those sheets, LTSA's alignment of whole patches is mixed with the weights | One weight vector a row leaves a sparse sheet free to bend. AffineLLE's scores on this page therefore owe part of their quality to LTSA |
| Noisy or very large data is fitted on k-means centroids | Once neighbours are closer than the noise, a patch has no tangent plane |
| Copies of a row are merged, and the parts of a split graph are mapped one by one | Either makes the eigenproblem degenerate |
"""
