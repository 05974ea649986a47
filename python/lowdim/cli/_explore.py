"""`lowdim explore`: from a raw file to a page with named clusters."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from lowdim._features.counts import CountComponents
from lowdim._features.texts import TextEncoder
from lowdim._frames.frames import Frame
from lowdim._tables.automatic import Chosen, explore_input
from lowdim._wording import counted
from lowdim.cli._clusters import describing, find_clusters, make_clusterer, rename
from lowdim.cli._fit import fit_map, shared_graph
from lowdim.cli._input import reading
from lowdim.cli._methods import FEWEST_FOR_NEIGHBORS, given_parameters, make_estimator
from lowdim.cli._models import save_model
from lowdim.cli._pictures import draw_map, drawing_of
from lowdim.cli._report import recording, say
from lowdim.cli._write import drafts, print_rows, write_rows

_OUR_PAGE = b'<meta name="generator" content="lowdim">'


def explore(arguments: Namespace) -> None:
    parameters = given_parameters(arguments)
    name = arguments.sample or Path(arguments.input or "").resolve().name.partition(".")[0]
    arguments.plot = arguments.plot or _default_page(name)
    arguments.title = name if arguments.title is None else arguments.title
    with drafts(arguments) as files, recording() as choices:
        if arguments.cluster_names and not Path(arguments.cluster_names).exists():
            raise FileNotFoundError(f"There is no file {arguments.cluster_names}.")
        with reading(arguments) as given:
            found = explore_input(*given)
        features, described = _features(found, arguments), describing(found.data, found.naming)
        X = found.data.X if features is None else features.fit_transform(found.data.X)
        for note in getattr(features, "notes_", ()):
            say("text", note)
        if found.counts is not None:
            scaled = "each row scaled to the median total, logarithms, then " * found.counts.are_raw
            kept = counted(len(found.counts.columns_), "column")
            say("counts", f"{scaled}{X.shape[1]} principal components of the {kept} that vary most")
        if found.are_genes and described is not None and not described.categories:
            values = described.numbers
            if not ((values.data if hasattr(values, "nnz") else values) % 1).any():
                values = CountComponents().measure_total(values).normalized(values)
                described = Frame(described.names, values)
        data = replace(found.data, X=X)
        parameters["metric"] = found.metric
        method = "nndp" if X.shape[0] < FEWEST_FOR_NEIGHBORS else "neighbor-map"
        model, clusterer = (
            make_estimator(method, parameters, strict=False),
            make_clusterer(parameters),
        )
        graph = shared_graph(data, clusterer)
        Y = fit_map(method, model, data, graph, advises=False)
        clusters = find_clusters(clusterer, X, graph, described, found.are_genes)
        if arguments.cluster_names:
            rename(clusters, Path(arguments.cluster_names))
        if "save_model" in files:
            save_model(files["save_model"], data, model, clusters, features)
        drawing = drawing_of(Y, data, model, arguments, clusters)
        draw_map(files["plot"], replace(drawing, graph=graph, choices=list(choices)), arguments)
        if "output" in files:
            write_rows(files["output"], Y, clusters.columns(), data, arguments)
    print_rows(arguments, files, Y, clusters.columns(), data)


def _default_page(name: str) -> str:
    path = Path(f"{name}-map.html")
    if path.is_file():
        with path.open("rb") as file:
            if _OUR_PAGE not in file.read(1000):
                raise ValueError(f"{path} exists, and is not lowdim's; name the page with -o.")
    return str(path)


def _features(found: Chosen, arguments: Namespace) -> Any:
    """The step between the chosen columns and the map, if there is one."""
    model = arguments.text_model
    if found.data.columns.text is None:
        if model is not None:
            raise ValueError("--text-model needs a column of text that shapes the map; see --text.")
        return found.counts
    return TextEncoder(model, n_jobs=getattr(arguments, "n_jobs", None))
