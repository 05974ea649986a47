"""NNDP's fitted attributes, and the core's view of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim import _core
from lowdim._estimators.base import Estimator
from lowdim._io.fields import Array, Field, Value
from lowdim._validation.parameters import check_choice

METRICS = ["euclidean", "cosine", "precomputed", "geodesic"]
NETWORKS = ["fast", "paper"]

#: A network, as `NndpModel` in lowdim/nndp.hpp describes it. None for precomputed distances.
_NETWORK: Mapping[str, Field] = {
    "_offset": Array("float64", ("features",), optional=True),
    "_unit": Value(float, optional=True),
    "_reach": Value(float, optional=True),
    "_hidden_layer_sizes": Array("int64", ("layers",), optional=True),
    "_encoder": Array("float32", ("encoder weights",), optional=True),
    "_decoder": Array("float32", ("decoder weights",), optional=True),
    "_centre": Array("float64", ("components",), optional=True),
    "_rotation": Array("float64", ("components", "components"), optional=True),
    "_n_updates": Value(int, optional=True),
}
#: What only some networks have.
_NETWORK_EXTRAS: Mapping[str, Field] = {
    "_basis": Array("float32", ("features", "inputs"), optional=True),
    "_moments": Array("float32", (2, "weights"), optional=True),
}
#: Beside ``embedding_``, what places new items by precomputed distances. None otherwise.
_TABLE: Mapping[str, Field] = {
    "_item_weights": Array("float64", ("rows",), optional=True),
    "_sammon_floor": Value(float, optional=True),
}


class NndpState(Estimator):
    """The part of `NNDP` that is stored."""

    _fields = {  # noqa: RUF012
        "embedding_": Array("float64", ("rows", "components")),
        "distance_error_": Value(float),
        "scale_": Value(float),
        "loss_curve_": Array("float64", ("iterations",)),
        "n_iter_": Value(int),
        "solver_": Value(str),
        "_metric": Value(str),
        "_network": Value(str),
        **_NETWORK,
        **_NETWORK_EXTRAS,
        **_TABLE,
    }
    _metric: str
    _network: str

    @classmethod
    def _is_public(cls) -> bool:
        return cls is not NndpState and super()._is_public()

    def _keep(self, parts: dict[str, Any], metric: str, network: str) -> None:
        """Take over what a fit of the core returned."""
        self.embedding_ = parts["embedding"]
        self.distance_error_: float = parts["distance_error"]
        self.scale_: float = parts.get("scale", 1.0)
        self.loss_curve_: NDArray[np.float64] = np.array(parts["loss_curve"])
        self.n_iter_ = len(self.loss_curve_)
        self.solver_: str = parts["solver"]
        self._metric, self._network = metric, network
        if metric != "precomputed":
            parts["hidden_layer_sizes"] = np.array(parts["hidden_layer_sizes"], dtype=np.int64)
        for name in (*_NETWORK, *_NETWORK_EXTRAS, *_TABLE):
            setattr(self, name, parts.get(name[1:]))

    def _open(self) -> Any:
        state = vars(self)
        if self._metric == "precomputed":
            return _core.NndpTableModel(self.embedding_, *(state[name] for name in _TABLE))
        parts = {name[1:]: state[name] for name in (*_NETWORK, *_NETWORK_EXTRAS)}
        return _core.NndpModel(network=self._network, scale=self.scale_, **parts)

    def _check_fields(self) -> None:
        check_choice("its metric", self._metric, METRICS)
        check_choice("its network", self._network, NETWORKS)
        state = vars(self)
        for name in _TABLE if self._metric == "precomputed" else _NETWORK:
            if state[name] is None:
                raise ValueError(f"{name} is missing.")
        if self.embedding_.size == 0 or self.embedding_.shape[1] > _core.NNDP_MAX_COMPONENTS:
            raise ValueError(f"embedding_ has shape {self.embedding_.shape}.")
        if self._metric == "precomputed":
            self._check_table()
        else:
            self._check_network()

    def _check_table(self) -> None:
        weights = vars(self)["_item_weights"]
        if len(weights) != self.n_features_in_ or weights.min() < 0 or weights.max() == 0:
            raise ValueError("_item_weights is not a weight for each column.")

    def _check_network(self) -> None:
        state = vars(self)
        if min(state["_unit"], state["_reach"], self.scale_) <= 0:
            raise ValueError("_unit, _reach and scale_ must be positive.")
        if not 0 <= state["_n_updates"] < 2**62:
            raise ValueError(f"_n_updates is {state['_n_updates']}.")
        basis, moments = state["_basis"], state["_moments"]
        if basis is not None and self._network == "paper":
            raise ValueError("the paper's network has no _basis.")
        width = self.n_features_in_ if basis is None else basis.shape[1]
        sizes = [width, *state["_hidden_layer_sizes"].tolist(), self.embedding_.shape[1]]
        path = sizes[0] * sizes[-1] if self._network == "fast" else 0
        shared = path + sum(a * b for a, b in zip(sizes, sizes[1:], strict=False))  # noqa: RUF007
        lengths = len(state["_encoder"]), len(state["_decoder"])
        if min(sizes) < 1 or lengths != (shared + sum(sizes[1:]), shared + sum(sizes[:-1])):
            raise ValueError(f"its weights do not fit layers of sizes {sizes}.")
        if moments is not None and (moments.shape[1] != sum(lengths) or moments[1].min() < 0):
            raise ValueError("_moments does not fit its weights.")
