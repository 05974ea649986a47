"""NNDP's fitted attributes, and the core's view of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim import _core
from lowdim._estimators.base import Estimator
from lowdim._io.fields import Array, Field, Value
from lowdim._io.model_file import Section
from lowdim._validation.metric import ROW_METRICS, with_cosine_as_chord
from lowdim._validation.parameters import check_choice

METRICS = [*ROW_METRICS, "precomputed", "geodesic"]
NETWORKS = ["fast", "paper"]
MOST_SAVED = 2000

#: A network, as `NndpModel` in lowdim/nndp.hpp describes it. None for precomputed distances.
_NETWORK: Mapping[str, Field] = {
    "_offset": Array("float64", ("features",), optional=True),
    "_unit": Value(float, optional=True),
    "_reach": Value(float, optional=True),
    "_stretch": Value(float, optional=True),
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


def core_metric(metric: str) -> str:
    """The distances that the core measures, along which geodesic ones run."""
    return "euclidean" if metric == "geodesic" else with_cosine_as_chord(metric)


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
        self.solver_: str = parts["plan"].get("solver", parts["solver"])
        self.plan_ = parts["plan"]
        self._metric, self._network = metric, network
        if metric != "precomputed":
            parts["hidden_layer_sizes"] = np.array(parts["hidden_layer_sizes"], dtype=np.int64)
        for name in (*_NETWORK, *_NETWORK_EXTRAS, *_TABLE):
            setattr(self, name, parts.get(name[1:]))

    def _has_learnt_map(self) -> bool:
        return self.plan_.get("objective") == "map"

    def _to_section(self) -> Section:
        """Such a network is for shipping, so its file must not grow with the rows or the steps."""
        section = super()._to_section()
        for name in ("embedding_", "loss_curve_") if self._has_learnt_map() else ():
            values = section["fitted"][name]
            section["fitted"][name] = values[:: -(-len(values) // MOST_SAVED)].copy()
        return section

    def _open(self) -> Any:
        state = vars(self)
        if self._metric == "precomputed":
            return _core.NndpTableModel(self.embedding_, *(state[name] for name in _TABLE))
        parts = {name[1:]: state[name] for name in (*_NETWORK, *_NETWORK_EXTRAS)}
        return _core.NndpModel(
            network=self._network, metric=core_metric(self._metric), scale=self.scale_, **parts
        )

    def _upgrade_fitted(self, fitted: dict[str, Any], version: int) -> None:
        super()._upgrade_fitted(fitted, version)
        if version < 2:
            fitted["_stretch"] = None if fitted.get("_unit") is None else 1.0
            fitted["plan_"] = {"solver": fitted.get("solver_")}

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

    def _check_table(self) -> None:
        weights = vars(self)["_item_weights"]
        if len(weights) != self.n_features_in_ or weights.min() < 0 or weights.max() == 0:
            raise ValueError("_item_weights is not a weight for each column.")
