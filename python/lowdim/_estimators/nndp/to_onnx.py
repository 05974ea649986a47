"""A fitted network as an ONNX graph, step for step as `NndpModel` of lowdim/nndp.hpp has it."""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._io.atomic import replacing
from lowdim._io.model_file import FilePath
from lowdim._runtime.build_info import __version__

try:
    from onnx import helper, numpy_helper
except ImportError:
    raise ImportError("to_onnx needs onnx; install lowdim with its extra [onnx].") from None

#: Old enough for any runtime of recent years.
OPSET, IR_VERSION = 13, 7


class _Graph:
    """Nodes in order. A value is the name of a node's output, and anything else a constant."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = output or f"{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def cast(self, value: str, dtype: Any) -> str:
        """From here on, constants have that type too."""
        if np.dtype(dtype) == self.dtype:
            return value
        self.dtype = np.dtype(dtype)
        return self("Cast", value, to=helper.np_dtype_to_tensor_dtype(self.dtype))

    def length(self, rows: str) -> str:
        """Of each row, and never 0."""
        tiny = np.finfo(self.dtype).tiny
        largest = self("Max", self("ReduceMax", self("Abs", rows), axes=[1]), tiny)
        squares = self("ReduceSumSquare", self("Div", rows, largest), axes=[1])
        return self("Max", self("Mul", self("Sqrt", squares), largest), tiny)

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, self.dtype), name))
        return name


def write_onnx(model: Any, path: FilePath, type_name: str) -> None:
    is_in_range = 1e-30 < model._unit < 1e30
    rounding = np.linalg.norm(model._offset / model._unit) * np.finfo(np.float32).eps
    is_single = is_in_range and rounding < 1e-4
    if type_name == "float32" and not is_in_range:
        raise ValueError("The rows' unit is beyond float32; pass dtype='float64'.")
    if type_name == "float32" and not is_single:
        warnings.warn(
            f"Rounding the rows to float32 moves them by up to {rounding:.2g} of their spread, as "
            "some column has a large offset; pass dtype='float64'.",
            stacklevel=3,
        )
    dtype = np.dtype(type_name.replace("auto", "float32" if is_single else "float64"))
    graph = _Graph(dtype)
    rows = "X"
    if model._metric == "cosine":
        rows = graph("Div", rows, graph.length(rows))
    # In two parts, so that a large offset keeps its last digits.
    rounded = model._offset.astype(dtype)
    rows = graph("Sub", graph("Sub", rows, rounded), model._offset - rounded)
    rows = graph("Div", rows, model._unit)
    length = graph.length(rows)
    excess = graph("Max", graph("Sub", length, model._reach), 0)
    rows = graph("Mul", rows, graph("Div", model._reach, graph("Max", length, model._reach)))

    neck = graph.cast(_encode(graph, model, graph.cast(rows, np.float32)), dtype)
    places = graph("MatMul", graph("Sub", neck, model._centre), model._rotation * model.scale_)
    direction = graph("Div", places, graph.length(places))
    beyond = graph("Mul", direction, graph("Mul", excess, model._unit * model._stretch))
    graph("Add", places, beyond, output="embedding")

    kind = helper.np_dtype_to_tensor_dtype(dtype)
    given = helper.make_tensor_value_info("X", kind, ["rows", model.n_features_in_])
    mapped = helper.make_tensor_value_info("embedding", kind, ["rows", len(model._centre)])
    result = helper.make_model(
        helper.make_graph(graph.nodes, "NNDP", [given], [mapped], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="lowdim",
        producer_version=__version__,
    )
    with replacing(path) as draft:
        draft.write_bytes(result.SerializeToString())


def _encode(graph: _Graph, model: Any, inputs: str) -> str:
    is_paper = model._network == "paper"
    n_inputs = model.n_features_in_
    if model._basis is not None:
        inputs, n_inputs = graph("MatMul", inputs, model._basis), model._basis.shape[1]
    elif is_paper:
        inputs = graph("Add", inputs, 0.5)
    sizes = [n_inputs, *model._hidden_layer_sizes.tolist(), len(model._centre)]
    weights: NDArray[np.float32] = model._encoder
    values = inputs
    for number, (n_in, n_out) in enumerate(pairwise(sizes), 2):
        layer, weights = np.split(weights, [(n_in + 1) * n_out])
        layer = layer.reshape(n_in + 1, n_out)
        values = graph("Gemm", values, layer[:-1], layer[-1])
        if is_paper or number < len(sizes):
            values = graph("Sigmoid" if is_paper else "Tanh", values)
    if is_paper:
        return values
    return graph("Add", values, graph("MatMul", inputs, weights.reshape(n_inputs, -1)))
