"""What each command does."""

import time
import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

import lowdim
from lowdim._estimators.columns import Columns
from lowdim._estimators.kept_rows import KEPT_ROWS
from lowdim._estimators.load import TablePipeline
from lowdim._tables.prepare import Prepared, prepare_for_fit, prepare_for_model, prepare_groups
from lowdim._validation.metric import blank_rows, describe_blank_rows
from lowdim._validation.parameters import check_integer
from lowdim._validation.wording import listed
from lowdim.cli._input import reading
from lowdim.cli._methods import able_methods, choose_method, given_parameters, make_estimator
from lowdim.cli._pictures import Drawing, draw_dimension, draw_map, draw_maps
from lowdim.cli._report import say, show_warning
from lowdim.cli._saved_map import read_saved_map
from lowdim.cli._summary import quality, summarize
from lowdim.cli._write import drafts, write_coordinates, write_table


def embed(arguments: Namespace) -> None:
    parameters = given_parameters(arguments)
    if arguments.distances:
        if "metric" in parameters:
            raise ValueError("--distances goes without --metric, as they are already measured.")
        parameters["metric"] = "precomputed"
    method = arguments.method
    # A flag that does not apply is refused before any input is read.
    model = make_estimator(able_methods(parameters)[0] if method == "auto" else method, parameters)
    with drafts(arguments) as files:
        data = _read(arguments)
        if method == "auto":
            method, reason = choose_method(data.X, parameters)
            say("method", f"{method}, because {reason}")
            model = make_estimator(method, parameters)
        _name_blank_rows(data, getattr(model, "metric", "euclidean"))
        Y, seconds = _timed_fit(model, data.distances or data.X)
        say("fitted", f"{method} in {seconds:.2f} s")
        summarize(method, model, data.X, Y)
        if "save_model" in files:
            _save_model(files["save_model"], data.columns, model)
        _write_map(arguments, files, _drawing(Y, data, model), data)
    _print_map(arguments, files, Y, data)


def transform(arguments: Namespace) -> None:
    with drafts(arguments) as files:
        columns, model = _open_model(arguments.model)
        model.set_params(n_jobs=given_parameters(arguments).get("n_jobs"))
        with reading(arguments) as (source, options):
            is_distances = getattr(model, "metric", None) == "precomputed"
            data = prepare_for_model(source, options, columns, is_distances)
        data.columns.use = options.use
        with warnings.catch_warnings():
            # The columns have just been matched by name.
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            Y = model.set_output(transform="default").transform(data.X)
        _write_map(arguments, files, _drawing(Y, data, model, is_new=True), data)
    _print_map(arguments, files, Y, data)


def dimension(arguments: Namespace) -> None:
    parameters = given_parameters(arguments)
    with drafts(arguments) as files:
        data = _read(arguments)
        print(f"{lowdim.intrinsic_dimension(data.X, **parameters):.2f}")
        if "plot" in files:
            draw_dimension(files["plot"], data.X, parameters.get("n_jobs"))


def compare(arguments: Namespace) -> None:
    parameters = given_parameters(arguments)
    # Maps of different dimensions could not be compared.
    check_integer("n_components", parameters.get("n_components", 2), 1)
    names = [name.strip() for name in arguments.methods.split(",")]
    models = {name: make_estimator(name, parameters, strict=False) for name in names}
    with drafts(arguments) as files:
        data = _read(arguments)
        print(f"{'method':<20} {'seconds':>8} {'distance error':>15} {'trustworthiness':>16}")
        maps = {}
        for name, model in models.items():
            try:
                with warnings.catch_warnings(record=True) as caught:
                    maps[name], seconds = _timed_fit(model, data.X)
            except (ValueError, RuntimeError) as failure:
                print(f"{name:<20} failed: {failure}", flush=True)
                continue
            error, trust = quality(model, data.X, maps[name])
            print(f"{name:<20} {seconds:>8.2f} {error:>15.4f} {trust:>16.4f}", flush=True)
            for warning in caught:
                say("warning", f"{name}: {warning.message}")
        if not maps:
            raise ValueError("No method gave a map.")
        if "plot" in files:
            drawings = {name: _drawing(Y, data, models[name]) for name, Y in maps.items()}
            draw_maps(files["plot"], drawings, arguments)


def plot(arguments: Namespace) -> None:
    with drafts(arguments) as files:
        with reading(arguments) as (_, options):
            drawing = read_saved_map(Path(arguments.input), arguments.key, options)
        draw_map(files["plot"], drawing, arguments)


def explain(arguments: Namespace) -> None:
    with drafts(arguments) as files:
        with reading(arguments) as given:
            frame, groups = prepare_groups(*given)
        found = lowdim.explain(
            frame, groups, n_columns=arguments.top, direction=arguments.direction
        )
        rows = [{"group": group, **d._asdict()} for group in found for d in found[group]]
        if "output" in files:
            write_table(files["output"], pa.Table.from_pylist(rows))
    if arguments.output == "-":
        write_table(None, pa.Table.from_pylist(rows))
    elif not files:
        print(found)


COMMANDS = {c.__name__: c for c in (embed, transform, plot, explain, dimension, compare)}


def _read(arguments: Namespace) -> Prepared:
    with reading(arguments) as (source, options):
        data = prepare_for_fit(source, options)
    data.table.positions(arguments.arrows, "--arrows")  # A wrong name fails before the fit.
    return data


def _save_model(path: Path, columns: Columns, model: Any) -> None:
    TablePipeline([("columns", columns), ("model", model)]).save(path)
    holds_rows = any(getattr(model, name, None) is not None for name in KEPT_ROWS)
    if holds_rows:
        say(
            "model", "holds rows of the input, to place new ones by; share it as you would the data"
        )


def _open_model(path: str) -> tuple[Columns, Any]:
    """A model saved from Python takes its columns as they are."""
    model = lowdim.load(path)
    if isinstance(model, Pipeline):
        return model[0] if isinstance(model[0], Columns) else Columns.around(model[0]), model[-1]
    columns = Columns().fit(np.zeros((1, model.n_features_in_)))
    if hasattr(model, "feature_names_in_"):
        columns.feature_names_in_ = model.feature_names_in_
    return columns, model


def _name_blank_rows(data: Prepared, metric: str) -> None:
    """As the input names them, in place of the estimator's warning, which can only count."""

    def names(rows: NDArray[np.intp]) -> str:
        rows = np.flatnonzero(data.kept)[rows]
        if data.columns.id is None:
            return f"rows {listed(data.table.row_numbers[rows].tolist())}"
        return listed(data.carried[data.columns.id].take(rows).to_pylist())

    if len(blank := blank_rows(data.X, metric)):
        show_warning(describe_blank_rows(blank, data.X.shape[0], metric, f"namely {names(blank)}"))
        warnings.filterwarnings("ignore", r"[\d,]+ of the [\d,]+ rows are (all zero|constant)")


def _timed_fit(model: Any, X: Any) -> tuple[NDArray[Any], float]:
    start = time.perf_counter()
    return model.fit_transform(X), time.perf_counter() - start


def _drawing(Y: NDArray[Any], data: Prepared, model: Any, is_new: bool = False) -> Drawing:
    return Drawing(
        Y, data.table, data.kept, data.columns.id, data.color_name, data.shown, model, is_new
    )


def _write_map(
    arguments: Namespace, files: dict[str, Path], drawing: Drawing, data: Prepared
) -> None:
    if "plot" in files:
        draw_map(files["plot"], drawing, arguments)
    if "output" in files:
        write_coordinates(files["output"], drawing.Y, data, arguments)


def _print_map(
    arguments: Namespace, files: dict[str, Path], Y: NDArray[Any], data: Prepared
) -> None:
    """Called once the files are in place, as the reader of a pipe may leave early."""
    if not files or arguments.output == "-":
        write_coordinates(None, Y, data, arguments)
