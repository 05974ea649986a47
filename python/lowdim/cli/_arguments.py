"""The commands and their flags."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from lowdim import __version__
from lowdim.cli._methods import CLUSTER_PARAMETERS, METHODS, PARAMETERS

PLOT_FILES = "draw the map (.png, .svg or .pdf), or write a page to explore (.html)"
CLUSTERING = [*CLUSTER_PARAMETERS, "n_neighbors", "metric", "random_state", "n_jobs"]
#: The commands that go through `lowdim.explore`.
EXPLORING = ("explore", "audit", "update")
SAMPLES = ("digits", "iris", "wine", "swiss-roll")


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see {self.prog} --help.\n")


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    """Exits with status 2 on a wrong flag."""
    parser = _Parser(prog="lowdim", description="Map the rows of a table to a few coordinates.")
    parser.add_argument("--version", action="version", version=f"lowdim {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose)

    explore = command("explore", "Map, cluster and name the rows, and write a page to explore.")
    _add_exploring(explore, "the rows, with coordinates and clusters")

    audit = command("audit", "List copies, near copies, doubtful labels and outliers.")
    _add_exploring(audit, "the findings")

    update = command("update", "Add rows to an explored map, and find the new groups among them.")
    _add_model(update)
    _add_results(update, "the rows, with coordinates and clusters")
    _add_parameters(update, ["n_jobs"])

    embed = command("embed", "Fit a map, and write each row's coordinates.")
    _add_input(embed)
    _add_preparation(embed, distances=True)
    _add_outputs(embed).add_argument("--save-model", metavar="FILE", help="write the model (.npz)")
    embed.add_argument("--method", choices=[*METHODS, "auto"], default="auto", help="default: auto")
    embed.add_argument("--clusters", action="store_true", help="also find and name the clusters")
    _add_parameters(embed, [*PARAMETERS, *CLUSTER_PARAMETERS])

    cluster = command("cluster", "Find and name the clusters, and write each row's.")
    _add_input(cluster)
    _add_preparation(cluster, distances=True)
    _add_outputs(cluster, plot=False).add_argument(
        "--save-model", metavar="FILE", help="write the model (.npz)"
    )
    _add_parameters(cluster, CLUSTERING)

    transform = command("transform", "Place new rows on a saved map.")
    _add_model(transform)
    _add_outputs(transform).add_argument("--exclude", metavar="A,B,C:F", help="columns not to copy")
    _add_parameters(transform, ["n_jobs"])

    plot = command("plot", "Draw a saved map again, without fitting.")
    plot.add_argument("input", metavar="MAP", help="written by embed or transform with -o")
    add = plot.add_argument
    add("-o", "--output", "--plot", dest="plot", required=True, metavar="FILE", help=PLOT_FILES)
    add("--color", "--label", metavar="COLUMN", help="the column that colours the rows")
    add("--id", metavar="COLUMN", help="the column that names them (default: a unique first one)")
    add("--labels", metavar="FILE", help="more columns, such as the input's, by id or in order")
    add("--columns", metavar="A,B", help="the coordinates (default: component1 and so on)")
    add("--names", metavar="COLUMN", help="names to write on the groups (default: cluster_name)")
    add("--keep", metavar="A,B,C:F", help="more columns to put on a page")
    add("--exclude", metavar="A,B,C:F", help="columns, such as genes, to keep off a page")
    add("--key", metavar="NAME", help="the map's in an .h5ad (default: X_lowdim) or .npz")
    add("--use", metavar="KEY", help="the matrix of an .h5ad that gives columns (default: X)")
    _add_style(plot)
    _add_text_flags(plot)
    plot.set_defaults(label=None, sample=None, sheet=None)

    explain = command("explain", "List the columns that set each group of --label apart.")
    _add_input(explain, default_missing=None)
    _add_choice(explain)
    add = explain.add_argument
    add("--direction", choices=["both", "higher", "lower"], default="both", help="of the effects")
    add("--top", type=int, default=10, metavar="N", help="columns for each group (default: 10)")
    add("-o", "--output", metavar="FILE", help=".csv, .tsv, .parquet or .feather")
    explain.set_defaults(categories="encode")

    dimension = command("dimension", "Print the estimated dimension of the data.")
    _add_input(dimension)
    _add_preparation(dimension)
    dimension.add_argument("--plot", metavar="FILE", help="draw the estimate against k")
    _add_parameters(dimension, ["n_neighbors", "n_jobs"])

    compare = command("compare", "Run several methods, and print their time and quality.")
    _add_input(compare)
    _add_preparation(compare)
    compare.add_argument("--plot", metavar="FILE", help="draw the maps side by side")
    compare.add_argument(
        "--methods",
        metavar="A,B",
        default="pca,neighbor-map,nndp,affine-lle,ltsa,isomap,laplacian-eigenmaps",
        help="any of pca, " + ", ".join(METHODS) + " (default: %(default)s)",
    )
    _add_parameters(compare, ["n_components", "n_neighbors", "random_state", "n_jobs"])
    for fitting in (explore, audit, update, embed, transform):
        fitting.add_argument(
            "-v", "--verbose", action="store_true", help="show progress and the plan"
        )
    # What the commands that lack these flags do.
    parser.set_defaults(distances=False, similarities=False, keep=None, color=None, exclude=None)
    parser.set_defaults(title=None, cmap=None, point_size=None, color_kind="auto", arrows=None)
    arguments = parser.parse_args(argv)
    arguments.distances |= arguments.similarities
    return arguments


def _add_exploring(parser: argparse.ArgumentParser, table: str) -> None:
    _add_input(parser, default_missing="median")
    _add_preparation(parser)
    add = parser.add_argument_group("texts and images").add_argument
    add("--text", metavar="COLUMN", help="a column of texts, to map and to name the clusters by")
    _add_images(add, "NAME", "a network on Hugging Face, a folder, tf-idf or pixels")
    add("--text-prompt", metavar="TEXT", help="goes before each text, for a model that needs it")
    add("--vectors", metavar="FILE", help="keeps the vectors, so that none is encoded twice")
    add("--split", metavar="COLUMN", help="tells training rows from others, for the audit")
    add = _add_results(parser, table).add_argument
    add("--keep", metavar="A,B,C:F", help="more columns to put on the page")
    add("--key", metavar="NAME", help="the map's in an .h5ad (default: X_lowdim)")
    add("--color", metavar="COLUMN", help="colours the map, in place of the clusters")
    add("--cluster-names", metavar="FILE", help="your own: a cluster's number and its name a row")
    _add_parameters(parser, [*CLUSTERING, "separation"])


def _add_images(add: Any, metavar: str, of_encoder: str) -> None:
    add("--images", metavar="COLUMN", help="with their paths or bytes; or a shape, such as 28x28")
    add("--encoder", "--text-model", dest="text_model", metavar=metavar, help=of_encoder)


def _add_input(parser: argparse.ArgumentParser, default_missing: str | None = "error") -> None:
    parser.add_argument(
        "input",
        nargs="?",
        metavar="INPUT",
        help="text, .xlsx, .jsonl, .parquet, .feather, .npy, .npz, .h5ad, .mtx, a 10x folder, or "
        "to explore, a folder of images",
    )
    add = parser.add_argument_group("input").add_argument
    add("--sample", choices=SAMPLES, help="a built-in data set in place of INPUT")
    add("--id", metavar="COLUMN", help="the column that names the rows")
    add(
        "--label",
        metavar="COLUMN",
        help="a column that colours the plot, and does not shape the map",
    )
    add("--labels", metavar="FILE", help="more columns that describe the rows, by id or in order")
    add("--use", metavar="KEY", help="the matrix of an .h5ad (X, raw, X_pca, a layer) or .npz")
    add("--sheet", metavar="NAME", help="of a workbook (default: the first with numbers)")
    add("--transpose", action="store_true", help="the items to map are the file's columns")
    if default_missing:
        add(
            "--missing",
            choices=["error", "drop", "mean", "median"],
            help=f"stop at a missing cell, drop its row, or fill it (default: {default_missing})",
        )
    _add_text_flags(parser)


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="written by --save-model")
    _add_input(parser)
    _add_images(parser.add_argument, "FOLDER", "where its network now is")


def _add_results(parser: argparse.ArgumentParser, table: str) -> Any:
    group = parser.add_argument_group("output")
    add, page = group.add_argument, "a page or picture (default: INPUT-map.html)"
    add("-o", "--output", dest="plot", metavar="FILE", help=page)
    add("--table", dest="output", metavar="FILE", help=table)
    add("--cluster-table", metavar="FILE", help="the clusters: names, sizes and typical rows")
    add("--save-model", metavar="FILE", help="write the model (.npz)")
    _add_style(parser)
    return group


def _add_text_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("text files").add_argument
    add("--encoding", default="utf-8-sig", help="such as cp1252 or utf-16 (default: UTF-8)")
    add("--delimiter", metavar="CHARACTER", help="such as ';' or tab (default: what fits the rows)")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, '.' or ','")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row has names")
    add("--skip-rows", type=int, metavar="N", help="the number of rows above the table")


def _add_choice(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("columns")
    add = group.add_argument
    add("--columns", metavar="A,B,C:F", help="the columns to use (default: all that hold numbers)")
    add("--exclude", metavar="A,B,C:F", help="the columns to leave out")
    add("--categorical", metavar="A,B", help="columns of codes, to count as categories")
    return group


def _add_preparation(parser: argparse.ArgumentParser, distances: bool = False) -> None:
    add = _add_choice(parser).add_argument
    add(
        "--scale",
        choices=["standard", "robust", "rank", "range", "none"],
        help="to variance 1, by quartiles, to ranks, to [0, 1], or not (default: standard; none "
        "for arrays, vectors and the metrics of counts)",
    )
    add(
        "--categories",
        choices=["skip", "encode"],
        help="whether categories, booleans and dates count (default: skip; explore: encode)",
    )
    if distances:
        add("--distances", action="store_true", help="INPUT is a table or a list of distances")
        add("--similarities", action="store_true", help="the same, where large values mean near")


def _add_outputs(parser: argparse.ArgumentParser, plot: bool = True) -> Any:
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help=".csv, .tsv, .parquet, .feather, .npy or .h5ad; with no file to write, CSV goes to "
        "standard output",
    )
    group.add_argument("--keep", metavar="A,B,C:F", help="more columns to copy to the output")
    group.add_argument("--key", metavar="NAME", help="the map's in an .h5ad (default: X_lowdim)")
    if plot:
        group.add_argument(
            "--color", metavar="COLUMN", help="colours the plot, and stays in the map"
        )
        group.add_argument("--plot", metavar="FILE", help=PLOT_FILES)
        _add_style(parser)
    return group


def _add_style(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("style of the plot").add_argument
    add("--title", metavar="TEXT")
    add("--cmap", metavar="NAME", help="a colour map of matplotlib, such as magma or Set2")
    add("--point-size", type=float, metavar="AREA", help="in points squared")
    add("--color-kind", choices=["auto", "classes", "scale"], default="auto", help="for numbers")
    add("--arrows", metavar="A,B,C:F", help="columns to draw as arrows, at most the best ten")


def _add_parameters(parser: argparse.ArgumentParser, names: list[str]) -> None:
    group = parser.add_argument_group("parameters, as in the Python API")
    for name in names:
        group.add_argument(
            "--" + name.replace("_", "-"),
            type=_parameter_value,
            default=argparse.SUPPRESS,
            metavar="VALUE",
            help=(PARAMETERS | CLUSTER_PARAMETERS)[name],
        )


def _parameter_value(text: str) -> object:
    """The estimator checks the value, so this only gives it its type."""
    if "," in text:
        return tuple(_parameter_value(part) for part in text.split(",") if part)
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
