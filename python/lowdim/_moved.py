"""A pickle names the module of each class in it, so the modules of past releases stay known."""

import sys

import lowdim
from lowdim._explore import annotations, pipeline
from lowdim._features import columns, counts, texts

#: Each module that a release's pickles name, and one that has the same classes today.
MOVED = {
    "lowdim._affine_lle": lowdim,
    "lowdim._columns": columns,
    "lowdim._diffusion": lowdim,
    "lowdim._estimators.annotations": annotations,
    "lowdim._estimators.columns": columns,
    "lowdim._estimators.counts": counts,
    "lowdim._estimators.load": pipeline,
    "lowdim._estimators.table_encoder": lowdim,
    "lowdim._estimators.texts": texts,
    "lowdim._isomap": lowdim,
    "lowdim._locally_linear": lowdim,
    "lowdim._nndp": lowdim,
}

sys.modules.update(MOVED)
