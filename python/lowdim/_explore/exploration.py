"""`explore` and its result. The modules that need an extra are imported when they are used."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from lowdim._explore.clusters import Namer, count_line
from lowdim._explore.findings import Findings
from lowdim._explore.overview import cluster_table, findings_notes, row_columns
from lowdim._explore.pipeline import give_encoder
from lowdim._frames.names import is_anndata
from lowdim._frames.rows import Checked, Data
from lowdim._io.model_file import FilePath, write_sections
from lowdim._io.state import FORMAT_VERSION
from lowdim._runtime.extras import needing
from lowdim._validation.parameters import check_choice, check_real
from lowdim._wording import counted

if TYPE_CHECKING:
    from lowdim.plot._page.document import Page


def explore(
    data: Data,
    *,
    text: Data = None,
    images: Data = None,
    label: Data = None,
    id: Data = None,
    split: Data = None,
    encoder: Any = None,
    vectors: Any = None,
    namer: Namer | None = None,
    cluster_names: Mapping[Any, str] | FilePath | None = None,
    n_clusters: int | None = None,
    min_cluster_size: int | str = "auto",
    n_neighbors: int | str = "auto",
    metric: str | None = None,
    separation: float | str = "auto",
    title: str | None = None,
    cmap: Any = None,
    point_size: float | None = None,
    color_kind: str = "auto",
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool | str = "auto",
    **reading: Any,
) -> "Exploration":
    """Map, cluster and name the rows of a table, of texts, of images or of cells.

    It gives the result of ``lowdim explore``, and needs the extra ``explore``.

    Parameters
    ----------
    data : path, frame, dict of columns, array, sparse matrix, list of texts or AnnData
        A frame is one of pandas, polars or Arrow. Images are a folder, whose subfolders are their
        labels, a list, or an array of shape (n_rows, height, width[, channels]).
    text, label, id : str, optional
        The column of texts to map; one that describes the clusters without shaping them; and one
        that names the rows. Beside a frame, an array or a list, each may also be the cells.
    images : str or tuple of int, optional
        The column with the images' paths or bytes, or its cells; or the shape of rows of pixels.
    split : str, optional
        The column that tells training rows from others, for `Exploration.audit`.
    encoder : str, path-like, callable, object with ``encode`` or TextEncoder, optional
        What turns texts into vectors, as for `TextEncoder`. For images it is "pixels", a network's
        name or folder, or a function of a list of Pillow's images.
    vectors : array-like of shape (n_rows, n_features) or path-like, optional
        The ``vectors`` of an earlier run on these texts or images, so that none is encoded. Or a
        file that keeps them: only those that it lacks are encoded, and added to it.
    namer : callable, optional
        Gives a cluster's name from two lists: its terms, and its typical rows as texts or dicts.
    cluster_names : dict or path-like, optional
        Your own names, as for `Exploration.rename`, or a table of numbers and names.
    n_clusters, min_cluster_size, n_neighbors
        As for `NeighborClustering`.
    metric : str, optional
        By default "cosine" for texts and embeddings, and else "euclidean".
    separation : float or "auto", default="auto"
        As for `NeighborMap`.
    title, cmap, point_size, color_kind
        For the page, as for `plot.embedding`.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
        Threads; by default the cores that the process may use. The result does not depend on it.
    verbose : bool or "auto", default="auto"
        Whether to show progress; "auto" does in a terminal or a notebook, after two seconds.
    **reading
        The keywords of `read`, such as `columns`, `exclude`, `keep` and `use`, and `color`.

    Returns
    -------
    Exploration

    Examples
    --------
    >>> import lowdim
    >>> from sklearn.datasets import make_blobs
    >>> X, kind = make_blobs([200, 100, 50], 4, random_state=0)
    >>> found = lowdim.explore(X, label=kind)
    >>> found.clusters["size"].tolist()
    [200, 100, 50]
    >>> found.transform(X[:5])["cluster"].tolist() == kind[:5].tolist()
    True
    """
    check_real("point_size", point_size, 0, above_low=True, also=[None])
    check_choice("color_kind", color_kind, ["auto", "classes", "scale"])
    roles = {"text": text, "images": images, "label": label, "id": id, "split": split}
    with needing("explore"):
        from lowdim._explore.steps import explore_data

        found = explore_data(
            data,
            reading | roles | {"metric": metric},
            {
                "n_clusters": n_clusters,
                "min_cluster_size": min_cluster_size,
                "n_neighbors": n_neighbors,
                "separation": separation,
                "random_state": random_state,
                "n_jobs": n_jobs,
                "verbose": verbose,
            },
            encoder,
            vectors,
            namer,
            cluster_names,
        )
    style = {"cmap": cmap, "size": point_size, "color_kind": color_kind}
    return Exploration(replace(found, title=None if title is None else str(title), style=style))


class Exploration:
    """What `explore` found. It shows its page in a notebook, and no method changes it.

    Its frames are of the kind that was given, with its index. For other input they are pandas
    frames, indexed by the id.
    """

    def __init__(self, found: Findings) -> None:
        self._found = found

    @cached_property
    def rows(self) -> Any:
        """The input's rows, with their places and clusters.

        It gains ``component1``, ``component2``, ``cluster``, ``cluster_name`` and
        ``cluster_probability``, and after an `update` ``batch`` and ``novelty``. They are missing
        for a row that has no place, such as an empty text. A column of the input that has one of
        these names takes an underscore.
        """
        return self._found.sheet.frame(self._columns())

    @cached_property
    def clusters(self) -> Any:
        """A row for each cluster: ``cluster``, ``name``, ``size`` and ``typical_rows``.

        Texts add ``typical_texts``. A label adds its rate, its commonest class or its mean. After
        an `update`, ``added`` counts the rows of the last batch, and ``change`` is "new", "grew",
        "shrank" or "steady".
        """
        return self._found.sheet.like(cluster_table(self._found))

    @property
    def vectors(self) -> Checked:
        """The encoded rows, to be read only. That of a row without a place is NaN or empty."""
        X, mapped, n_rows = self._found.vectors, self._found.mapped, len(self._found.sheet)
        if sparse.issparse(X):
            return sparse.eye_array(n_rows, dtype=X.dtype, format="csc")[:, mapped].tocsr() @ X
        if len(mapped) < n_rows:
            known, X = X, np.full((n_rows, X.shape[1]), np.nan, np.result_type(X, np.float32))
            X[mapped] = known
        (view := X.view()).flags.writeable = False
        return view

    @property
    def notes(self) -> list[str]:
        """What was found and each choice that was made, as in the command's summary."""
        return [
            f"{topic}: {text}" for topic, text in findings_notes(self._found) + self._found.notes
        ]

    @property
    def pipeline(self) -> Any:
        """The fitted steps as a Pipeline, from the columns to the `NeighborMap`."""
        return self._found.pipeline

    def transform(self, new: Data, **reading: Any) -> Any:
        """Place new rows, and give each the cluster that its nearest fitted rows vote for.

        A row's result does not depend on the others. A warning says when the rows look as if they
        hold a new group.

        Parameters
        ----------
        new : as `data` of `explore`, or a Dask frame
            Columns are matched by name. A Dask frame stays lazy.
        **reading
            The keywords of `read`, for a file.

        Returns
        -------
        frame
            Like `rows`, with ``novelty``, which is above 1 for about 1% of usual rows. A label of
            classes adds ``predicted_LABEL`` and ``LABEL_confidence``. A row that is related to
            nothing has cluster -1, no label and confidence 0.
        """
        from lowdim._explore.new_rows import label_rows

        return label_rows(self._found, new, reading)

    def update(self, new: Data, **reading: Any) -> "Exploration":
        """Add rows, and give each new group among them an island, a number and a name.

        The old rows keep their places, clusters and names. Only the new rows are encoded.

        Parameters
        ----------
        new : as `data` of `explore`
        **reading
            The keywords of `read`, for a file.

        Returns
        -------
        Exploration
            Of the old rows and then the new.
        """
        from lowdim._explore.new_rows import add_rows

        return Exploration(add_rows(self._found, new, reading))

    def subset(self, rows: Any, *, n_clusters: int | None = None) -> "Exploration":
        """Map, cluster and name some of the rows afresh, from the same vectors.

        Where no gap parts them, the clusters are the groups of the next finer level, and the first
        of the `notes` says so.

        Parameters
        ----------
        rows : int, str, mask, positions or pandas Index
            A cluster's number or name, or which of `rows`, as a widget's ``selection`` gives them.
        n_clusters : int, optional
            Exactly so many clusters.

        Returns
        -------
        Exploration
        """
        from lowdim._explore.steps import look_closer

        return Exploration(look_closer(self._found, rows, n_clusters))

    def rename(self, names: Mapping[Any, str]) -> "Exploration":
        """Give clusters your own names.

        Parameters
        ----------
        names : dict
            From a cluster's number or name to its new name.

        Returns
        -------
        Exploration
        """
        return Exploration(self._found.renamed(names))

    def merge(self, clusters: Sequence[Any], name: str | None = None) -> "Exploration":
        """Join clusters under the lowest of their numbers. No other cluster changes its number.

        Parameters
        ----------
        clusters : list
            Their numbers or names, or a list of such lists.
        name : str, optional
            By default a name that you gave one of them, or else a new one.

        Returns
        -------
        Exploration
        """
        found = self._found
        is_nested = np.iterable(clusters) and all(
            isinstance(c, list | tuple | set) for c in clusters
        )
        for some in clusters if is_nested and len(clusters) else [clusters]:
            found = found.merged(some, name)
        return Exploration(found)

    def audit(self, *, split: str | None = None) -> Any:
        """List the copies, near copies, doubtful labels and outliers. No row is changed.

        Parameters
        ----------
        split : str, optional
            The column that tells training rows from others; by default that given to `explore`.

        Returns
        -------
        frame
            A row for each finding, with the index of its row in `rows`, or in polars and Arrow its
            position as ``row``. ``finding`` is "copy", "near copy", "label" or "outlier", and
            within each the highest ``score`` comes first. ``other_row`` is the row to compare
            with, and ``group`` numbers the groups of copies. A label of classes adds ``label``,
            ``suggested_label`` and ``labels_disagree``. A split adds ``in_training``, which is
            true of a held-out row with a copy in the training rows.
        """
        from lowdim._explore.audit import audit_of, audit_table

        sheet, columns = audit_table(self._found, audit_of(self._found, split))
        return sheet.frame(columns)

    def annotate(self, adata: Any, key: str = "X_lowdim") -> None:
        """Write the map and the clusters into an AnnData, in place, where scanpy expects them.

        Parameters
        ----------
        adata : AnnData
            Its cells are matched by name. Those that were not explored get missing values.
        key : str, default="X_lowdim"
            The map's in ``obsm``. It also names the columns of ``obs``: ``lowdim_cluster``,
            ``lowdim_cluster_name`` and ``lowdim_cluster_probability``.
        """
        from lowdim._explore.scanpy import annotate

        if not is_anndata(adata):
            raise TypeError(f"adata must be an AnnData, got {type(adata).__name__}.")
        if note := annotate(adata, self._found, self._columns(), key):
            warnings.warn(note, stacklevel=2)

    def page(self, *, audit: bool | None = None) -> "Page":
        """Make the offline page. It holds the columns that shape the map, and those asked for.

        Parameters
        ----------
        audit : bool, optional
            Whether it lists the findings of `audit`. By default that of encoded images does.

        Returns
        -------
        page
            It shows itself in a notebook. ``save(path)`` writes it, and ``html`` is its text.
        """
        with needing("explore"):
            from lowdim._explore.audit import page_audit
            from lowdim._explore.page import findings_contents
            from lowdim.plot._page.document import Style, make_page

        found = self._found
        contents = findings_contents(found, page_audit(found, audit))
        return make_page(
            replace(contents, opens_audit=bool(audit)), Style(found.title, **found.style)
        )

    def widget(self) -> Any:
        """Show the page in a notebook, with a selection that Python shares.

        This needs the extra ``widget``.

        Returns
        -------
        widget
            Its ``selection`` lists the chosen positions in `rows`. It can be set to whatever
            `subset` takes, and observed like any trait.
        """
        with needing("widget"):
            from lowdim.plot._page.widget import MapWidget

        return MapWidget(self.page(), partial(self._found.chosen_rows, keyword="selection"))

    def save(self, path: FilePath) -> None:
        """Write one file, which `lowdim.load` opens as an Exploration.

        It holds the vectors and the columns of the page, and no other column of the input. Share
        it as you would the data.

        Parameters
        ----------
        path : str or path-like
            Used as given: no suffix is added.
        """
        from lowdim._explore.stored import to_sections

        write_sections(path, to_sections(self._found))

    def _columns(self) -> dict[str, Any]:
        """Ours, for each row of the input."""
        from lowdim._explore.sheet import spread

        return spread(row_columns(self._found), self._found.mapped, len(self._found.sheet))

    def _repr_html_(self) -> str:
        return self.page()._repr_html_()

    def __repr__(self) -> str:
        rows, clusters = counted(len(self._found.sheet), "row"), count_line(self._found.labels, "")
        return f"<Exploration of {rows}; clusters: {clusters}>"

    def __getstate__(self) -> dict[str, Any]:
        """What a file holds, so that later releases read it, and the input's other columns."""
        from lowdim._explore.stored import to_sections

        found, version = self._found, {"format_version": FORMAT_VERSION}
        sections = {key: section | version for key, section in to_sections(found).items()}
        encoder = getattr(found.features, "encoder", None)
        return {"sections": sections, "sheet": vars(found.sheet), "encoder": encoder}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from lowdim._explore.stored import to_findings

        found = to_findings(state["sections"])
        give_encoder(found.pipeline, state["encoder"])
        self._found = replace(found, sheet=replace(found.sheet, **state["sheet"]))
