"""What each command does. matplotlib is slow to import, so that waits until a picture is drawn."""

import time
import warnings
from argparse import Namespace
from dataclasses import replace

import pyarrow as pa
from sklearn.base import is_clusterer

import lowdim
from lowdim._explore.images import more_images
from lowdim._explore.new_rows import check_encoder, new_group_hint
from lowdim._explore.pipeline import assign
from lowdim._explore.steps import naming_blank_rows
from lowdim._frames.cells import as_categories
from lowdim._tables.prepare import Prepared, prepare_for_fit, prepare_for_model, prepare_groups
from lowdim._validation.parameters import check_integer
from lowdim._wording import counted
from lowdim.cli._fit import find_clusters, fit_map, make_clusterer, shared_graph
from lowdim.cli._input import reading
from lowdim.cli._methods import (
    CLUSTER_PARAMETERS,
    able_methods,
    choose_method,
    given_parameters,
    make_estimator,
)
from lowdim.cli._models import open_model, save_model
from lowdim.cli._report import say
from lowdim.cli._summary import quality
from lowdim.cli._write import Rows, drafts, print_rows, write_rows, write_table

_COLORING = ("novelty", "cluster_probability")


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
        model.verbose = arguments.verbose or "auto"
        with naming_blank_rows(data, getattr(clusterer or model, "metric", "euclidean")):
            graph = None if clusterer is None else shared_graph(data, clusterer)
            Y = fit_map(method, model, data, graph, arguments)
            clusters = None if clusterer is None else find_clusters(clusterer, data, graph)
        rows = Rows.of(data, Y, clusters.columns() if clusters else {})
        if "save_model" in files:
            save_model(files["save_model"], data, model, clusters)
        if "plot" in files:
            from lowdim.cli._pictures import clustered, draw_map, drawing_of

            contents = drawing_of(Y, data, model, arguments)
            contents = clustered(contents, clusters, arguments) if clusters else contents
            recall = getattr(model, "row_recall_", None)
            of_map = [] if recall is None else [("neighbours kept", recall)]
            neighbors = None if graph is None else graph.indices
            draw_map(
                files["plot"], replace(contents, neighbors=neighbors, of_map=of_map), arguments
            )
        if "output" in files:
            write_rows(files["output"], rows, arguments)
    print_rows(arguments, files, rows)


def cluster(arguments: Namespace) -> None:
    model = make_clusterer(given_parameters(arguments))
    with drafts(arguments) as files:
        data = _read(arguments)
        with naming_blank_rows(data, model.metric):
            clusters = find_clusters(model, data, None)
        rows = Rows.of(data, None, clusters.columns())
        if "save_model" in files:
            save_model(files["save_model"], data, model, clusters)
        if "output" in files:
            write_rows(files["output"], rows, arguments)
    print_rows(arguments, files, rows)


def transform(arguments: Namespace) -> None:
    with drafts(arguments) as files:
        pipeline, explored = open_model(arguments)
        model = pipeline[-1]
        if "plot" in files and is_clusterer(model):
            raise ValueError(
                "--plot needs a map, and the model has only clusters; see embed --clusters."
            )
        with reading(arguments) as (source, options):
            is_distances = getattr(model, "metric", None) == "precomputed"
            if pipeline[0].images is None:
                data = prepare_for_model(source, options, pipeline[0], is_distances)
            else:
                data = more_images(source, arguments.images, options, pipeline[0], pipeline[1])[0]
        data.columns.use = options.use
        if explored is not None:
            check_encoder(explored._found)
        new = assign(pipeline, data.X)
        if hint := new_group_hint(pipeline, new):
            say("new", f"{hint}; lowdim update gives such a group a cluster of its own")
        if "novelty" in new.columns:
            count = counted(int((new.columns["novelty"] > 1).sum()), "row")
            say("novelty", f"{count} above 1, and so unlike the fitted ones; about 1% is usual")
        rows = Rows.of(data, new.places, new.columns)
        if "plot" in files and new.places is not None:
            from lowdim.cli._pictures import draw_map, drawing_of

            contents = replace(
                drawing_of(new.places, data, model, arguments),
                background=model.embedding_,
                layers=[as_categories(c) for n, c in new.columns.items() if n == "cluster_name"],
                of_map=[(n, c) for n, c in new.columns.items() if n in _COLORING],
            )
            draw_map(files["plot"], contents, arguments)
        if "output" in files:
            write_rows(files["output"], rows, arguments)
    print_rows(arguments, files, rows)


def dimension(arguments: Namespace) -> None:
    parameters = given_parameters(arguments)
    with drafts(arguments) as files:
        data = _read(arguments)
        print(f"{lowdim.intrinsic_dimension(data.X, **parameters):.2f}")
        if "plot" in files:
            from lowdim.cli._pictures import draw_dimension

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
            from lowdim.cli._pictures import draw_maps, drawing_of

            drawings = {
                name: drawing_of(Y, data, models[name], arguments) for name, Y in maps.items()
            }
            draw_maps(files["plot"], drawings, arguments)


def plot(arguments: Namespace) -> None:
    from lowdim.cli._pictures import draw_map
    from lowdim.cli._saved_map import read_saved_map

    with drafts(arguments) as files:
        with reading(arguments) as (_, options):
            drawing = read_saved_map(arguments, options)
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


def _read(arguments: Namespace) -> Prepared:
    with reading(arguments) as (source, options):
        data = prepare_for_fit(source, options)
    data.table.positions(arguments.arrows, "arrows")  # A wrong name fails before the fit.
    return data
