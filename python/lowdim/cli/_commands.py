"""What each command does."""

import math
import time
import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

import lowdim
from lowdim import metrics
from lowdim._estimators.columns import Columns
from lowdim._io.model_file import write_sections
from lowdim._validation.metric import METRICS
from lowdim._validation.parameters import check_integer
from lowdim.cli._methods import given_parameters, make_estimator
from lowdim.cli._pictures import draw_dimension, draw_maps
from lowdim.cli._prepare import Prepared, prepare_for_fit, prepare_for_model
from lowdim.cli._report import say
from lowdim.cli._write import drafts, write_coordinates

#: Quality is measured on so many rows, with so many neighbours.
QUALITY_ROWS = 2000
QUALITY_NEIGHBORS = 10


def embed(arguments: Namespace) -> None:
    parameters = given_parameters(arguments)
    if arguments.distances:
        if "metric" in parameters:
            raise ValueError("--distances goes without --metric, as they are already measured.")
        parameters["metric"] = "precomputed"
    model = make_estimator(arguments.method, parameters)
    with drafts(arguments) as files:
        data = prepare_for_fit(arguments)
        Y, seconds = _timed_fit(model, data.distances or data.X)
        say("fitted", f"{arguments.method} in {seconds:.2f} s")
        say("plan", ", ".join(f"{name}={_shown(value)}" for name, value in model.plan_.items()))
        error, trust = _quality(model, data.X, Y)
        figures = {"distance error": error, "trustworthiness": trust}
        say("quality", ", ".join(f"{k} {v:.4f}" for k, v in figures.items() if not math.isnan(v)))
        if "save_model" in files:
            sections = {"model": model._to_section(), "columns": data.columns._to_section()}
            write_sections(files["save_model"], sections)
        _write_map(arguments, files, Y, data)
    _print_map(arguments, files, Y, data)


def transform(arguments: Namespace) -> None:
    with drafts(arguments) as files:
        columns, model = _open_model(arguments.model)
        model.set_params(n_jobs=given_parameters(arguments).get("n_jobs"))
        data = prepare_for_model(arguments, columns, _metric(model) == "precomputed")
        with warnings.catch_warnings():
            # The columns have just been matched by name.
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            Y = model.set_output(transform="default").transform(data.X)
        _write_map(arguments, files, Y, data)
    _print_map(arguments, files, Y, data)


def dimension(arguments: Namespace) -> None:
    parameters = given_parameters(arguments)
    with drafts(arguments) as files:
        data = prepare_for_fit(arguments)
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
        data = prepare_for_fit(arguments)
        print(f"{'method':<20} {'seconds':>8} {'distance error':>15} {'trustworthiness':>16}")
        maps = {}
        for name, model in models.items():
            try:
                with warnings.catch_warnings(record=True) as caught:
                    maps[name], seconds = _timed_fit(model, data.X)
            except (ValueError, RuntimeError) as failure:
                print(f"{name:<20} failed: {failure}", flush=True)
                continue
            error, trust = _quality(model, data.X, maps[name])
            print(f"{name:<20} {seconds:>8.2f} {error:>15.4f} {trust:>16.4f}", flush=True)
            for warning in caught:
                say("warning", f"{name}: {warning.message}")
        if not maps:
            raise ValueError("No method gave a map.")
        if "plot" in files:
            draw_maps(files["plot"], maps, data)


COMMANDS = {command.__name__: command for command in (embed, transform, dimension, compare)}


def _open_model(path: str) -> tuple[Columns, Any]:
    """A model saved from Python takes its columns as they are."""
    model = lowdim.load(path)
    if isinstance(model, Pipeline):
        return model[0], model[-1]
    columns = Columns().fit(np.zeros((1, model.n_features_in_)))
    if hasattr(model, "feature_names_in_"):
        columns.feature_names_in_ = model.feature_names_in_
    return columns, model


def _timed_fit(model: Any, X: Any) -> tuple[NDArray[Any], float]:
    start = time.perf_counter()
    return model.fit_transform(X), time.perf_counter() - start


def _shown(value: object) -> str:
    """As a flag would spell it."""
    return f"{value:.4g}" if isinstance(value, float) else str(value).lower()


def _metric(model: Any) -> str:
    metric = getattr(model, "metric", None)
    return metric if metric in METRICS else "euclidean"


def _quality(model: Any, X: NDArray[Any], Y: NDArray[Any]) -> tuple[float, float]:
    """Distance error and trustworthiness. The latter is NaN where ranks are not defined."""
    options: dict[str, Any] = {
        "metric": _metric(model),
        "sample_size": QUALITY_ROWS if len(Y) > QUALITY_ROWS else None,
        "random_state": 0,
        "n_jobs": getattr(model, "n_jobs", None),
    }
    error = metrics.distance_error(X, Y, **options)
    n_neighbors = min(QUALITY_NEIGHBORS, (len(Y) - 1) // 2)
    if n_neighbors < 1 or (options["metric"] == "precomputed" and np.isnan(X).any()):
        return error, math.nan
    return error, metrics.trustworthiness(X, Y, n_neighbors=n_neighbors, **options)


def _write_map(
    arguments: Namespace, files: dict[str, Path], Y: NDArray[Any], data: Prepared
) -> None:
    if "plot" in files:
        draw_maps(files["plot"], {"": Y}, data)
    if "output" in files:
        write_coordinates(files["output"], Y, data, arguments)


def _print_map(
    arguments: Namespace, files: dict[str, Path], Y: NDArray[Any], data: Prepared
) -> None:
    """Called once the files are in place, as the reader of a pipe may leave early."""
    if not files or arguments.output == "-":
        write_coordinates(None, Y, data, arguments)
