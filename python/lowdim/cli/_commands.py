"""What each command does."""

import time
import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
from sklearn.base import is_clusterer

import lowdim
from lowdim._frames.cells import as_categories
from lowdim._tables.prepare import Prepared, prepare_for_fit, prepare_for_model, prepare_groups
from lowdim._validation.parameters import check_integer
from lowdim.cli._clusters import describing, find_clusters, make_clusterer
from lowdim.cli._explore import explore
from lowdim.cli._fit import fit_map, name_blank_rows, shared_graph
from lowdim.cli._input import reading
from lowdim.cli._methods import (
    CLUSTER_PARAMETERS,
    able_methods,
    choose_method,
    given_parameters,
    make_estimator,
)
from lowdim.cli._models import open_model, place_rows, save_model
from lowdim.cli._pictures import draw_dimension, draw_map, draw_maps, drawing_of
from lowdim.cli._report import say
from lowdim.cli._saved_map import read_saved_map
from lowdim.cli._summary import quality
from lowdim.cli._write import drafts, print_rows, write_rows, write_table


def embed(arguments: Namespace) -> None:
    parameters, method = given_parameters(arguments), arguments.method
    is_clustered = arguments.clusters or parameters.keys() & {*CLUSTER_PARAMETERS}
    clusterer = make_clusterer(parameters) if is_clustered else None
    parameters = {
        name: value for name, value in parameters.items() if name not in CLUSTER_PARAMETERS
    }
    # A flag that does not apply is refused before any input is read.
    model = make_estimator(able_methods(parameters)[0] if method == "auto" else method, parameters)
    with drafts(arguments) as files:
        data = _read(arguments)
        if method == "auto":
            method, reason = choose_method(data.X, parameters)
            say("method", f"{method}, because {reason}")
            model = make_estimator(method, parameters)
        graph = clusterer and shared_graph(data, clusterer)
        Y = fit_map(method, model, data, graph)
        clusters = clusterer and find_clusters(
            clusterer, data.distances or data.X, graph, describing(data)
        )
        more = clusters.columns() if clusters else {}
        if "save_model" in files:
            save_model(files["save_model"], data, model, clusters)
        if "plot" in files:
            drawing = replace(drawing_of(Y, data, model, arguments, clusters), graph=graph)
            draw_map(files["plot"], drawing, arguments)
        if "output" in files:
            write_rows(files["output"], Y, more, data, arguments)
    print_rows(arguments, files, Y, more, data)


def cluster(arguments: Namespace) -> None:
    model = make_clusterer(given_parameters(arguments))
    with drafts(arguments) as files:
        data = _read(arguments)
        name_blank_rows(data, model.metric)
        clusters = find_clusters(model, data.distances or data.X, None, describing(data))
        if "save_model" in files:
            save_model(files["save_model"], data, model, clusters)
        if "output" in files:
            write_rows(files["output"], None, clusters.columns(), data, arguments)
    print_rows(arguments, files, None, clusters.columns(), data)


def transform(arguments: Namespace) -> None:
    with drafts(arguments) as files:
        pipeline = open_model(arguments.model, given_parameters(arguments).get("n_jobs"))
        model = pipeline[-1]
        if "plot" in files and is_clusterer(model):
            raise ValueError(
                "--plot needs a map, and the model has only clusters; see embed --clusters."
            )
        with reading(arguments) as (source, options):
            is_distances = getattr(model, "metric", None) == "precomputed"
            data = prepare_for_model(source, options, pipeline[0], is_distances)
        data.columns.use = options.use
        Y, more = place_rows(pipeline, data.X)
        if "plot" in files and Y is not None:
            drawing = replace(drawing_of(Y, data, model, arguments), is_new=True)
            layers = [as_categories(more["cluster_name"])] if "cluster_name" in more else []
            draw_map(files["plot"], replace(drawing, layers=layers), arguments)
        if "output" in files:
            write_rows(files["output"], Y, more, data, arguments)
    print_rows(arguments, files, Y, more, data)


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
                    start = time.perf_counter()
                    maps[name], seconds = model.fit_transform(data.X), time.perf_counter() - start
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
            drawings = {
                name: drawing_of(Y, data, models[name], arguments) for name, Y in maps.items()
            }
            draw_maps(files["plot"], drawings, arguments)


def plot(arguments: Namespace) -> None:
    with drafts(arguments) as files:
        with reading(arguments) as (_, options):
            drawing = read_saved_map(Path(arguments.input), arguments.key, arguments.names, options)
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


COMMANDS = {
    c.__name__: c for c in (explore, embed, cluster, transform, plot, explain, dimension, compare)
}


def _read(arguments: Namespace) -> Prepared:
    with reading(arguments) as (source, options):
        data = prepare_for_fit(source, options)
    data.table.positions(arguments.arrows, "arrows")  # A wrong name fails before the fit.
    return data
