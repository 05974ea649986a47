"""The sections of a model file that make a pipeline an exploration."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from lowdim._estimators.clustering import NeighborClustering
from lowdim._estimators.kept_rows import KEPT_ROWS, kept_attributes, kept_rows
from lowdim._estimators.neighbor_map import NeighborMap
from lowdim._explore.clusters import verdict
from lowdim._explore.findings import Findings
from lowdim._explore.held import Held
from lowdim._explore.pipeline import TablePipeline, can_grow, from_sections, sections_of
from lowdim._explore.sheet import Sheet, spread, with_whole_numbers
from lowdim._features.pictures import Thumbnails
from lowdim._frames.cells import Categories
from lowdim._frames.frames import Frame, frame_of
from lowdim._io.fields import Array, Field, Value
from lowdim._io.model_file import Section
from lowdim._io.stored import Stored


class StoredFrame(Stored):
    """A `Frame`. Its features are the columns of numbers."""

    _fields: ClassVar[Mapping[str, Field]] = {
        **{n: replace(f, has_gaps=True) for n, f in KEPT_ROWS.items() if isinstance(f, Array)},
        "names_": Array("object", ("columns",)),
        "categories_": Array("int64", ("categories",), below="columns"),
        "n_levels_": Array("int64", ("categories",)),
        "levels_": Array("object", ("levels",)),
        "codes_": Array("int32", ("categories", "rows")),
    }

    def keep(self, frame: Frame) -> Self:
        columns = frame.categories.values()
        self.__dict__.update(kept_attributes(frame.numbers))
        self.names_ = np.array(frame.names, object)
        self.categories_ = np.array(list(frame.categories), np.int64)
        # Only the levels of these rows, as those of others are not the file's to hold.
        used = [np.flatnonzero(column.counts()) for column in columns]
        pairs = list(zip(columns, used, strict=True))
        self.n_levels_ = np.array(list(map(len, used)), np.int64)
        self.levels_ = np.array([c.levels[at] for c, some in pairs for at in some], object)
        codes = [np.where(c.codes < 0, -1, np.searchsorted(some, c.codes)) for c, some in pairs]
        self.codes_ = np.array(codes, np.int32).reshape(len(codes), len(frame))
        self.n_features_in_, self._handle = frame.numbers.shape[1], None
        return self

    def frame(self) -> Frame:
        levels = np.split(self.levels_, np.cumsum(self.n_levels_))[:-1]
        categories = {
            int(at): Categories(names.tolist(), codes.astype(np.intp))
            for at, names, codes in zip(self.categories_, levels, self.codes_, strict=True)
        }
        frame = Frame(self.names_.tolist(), kept_rows(self), categories)
        if frame.numbers.shape != (self.codes_.shape[1], len(frame.numeric)) or not all(
            -1 <= c.codes.min() <= c.codes.max() < len(c.levels) for c in categories.values()
        ):
            raise ValueError("the columns of its rows do not fit together.")
        return frame


class StoredFindings(Stored):
    """What `Findings` has beyond its pipeline and its frames. Its features are the points."""

    _fields: ClassVar[Mapping[str, Field]] = {
        "n_rows_": Value(int),
        "mapped_": Array("int64", ("features",)),
        "ids_": Array(("object", "int64"), ("features",)),
        "probabilities_": Array("float64", ("features",)),
        "batches_": Array("int32", ("features",)),
        "novelty_": Array("float64", ("features",), has_gaps=True),
        "is_given_": Array("bool", ("clusters",)),
        "topics_": Array("object", ("notes",)),
        "notes_": Array("object", ("notes",)),
        "dates_": Array("object", ("dates",)),
        "naming_": Array("object", ("naming",)),
        "id_": Value(str, optional=True),
        "color_": Value(str, optional=True),
        "label_": Value(str, optional=True),
        "split_": Value(str, optional=True),
        "pixels_": Array("uint8", ("features", "height", "width", "channels"), optional=True),
        "digests_": Array("int64", ("features",), optional=True),
        "title_": Value(str, optional=True),
        "verdict_": Value(str),
        "are_genes_": Value(bool),
        "is_unchecked_": Value(bool),
    }


_OF_HELD = ("ids", "id", "color", "label", "split", "are_genes")
_OF_FINDINGS = (
    "probabilities",
    "batches",
    "novelty",
    "is_given",
    "title",
    "verdict",
    "is_unchecked",
)


def to_sections(found: Findings) -> dict[str, Section]:
    held, stored = found.held, StoredFindings()
    state = {name: getattr(held, name) for name in _OF_HELD}
    state |= {name: getattr(found, name) for name in _OF_FINDINGS}
    state |= {"n_rows": len(found.sheet), "mapped": found.mapped.astype(np.int64)}
    state |= {name: getattr(held.thumbnails, name, None) for name in ("pixels", "digests")}
    topics, notes = [topic for topic, _ in found.notes], [text for _, text in found.notes]
    texts = {"topics": topics, "notes": notes, "dates": held.dates, "naming": held.naming}
    state |= {name: np.array(items, object) for name, items in texts.items()}
    stored.__dict__.update(
        {f"{name}_": value for name, value in state.items()}, n_features_in_=len(held)
    )
    matrix, X = held.matrix, found.vectors
    if not sparse.issparse(X) and not sparse.issparse(matrix.numbers) and X.dtype.kind == "f":
        # The file holds one array for both, if the matrix was mapped as it is.
        matrix = replace(matrix, numbers=X) if np.array_equal(matrix.numbers, X) else matrix
    parts = {"typed": StoredFrame().keep(held.typed), "matrix": StoredFrame().keep(matrix)}
    own = {key: part._to_section() for key, part in (parts | {"findings": stored}).items()}
    return sections_of(found.pipeline) | own


def to_findings(sections: Mapping[str, Section]) -> Findings:
    state = vars(StoredFindings._from_section(sections["findings"]))
    typed, matrix = (
        StoredFrame._from_section(sections[key]).frame() for key in ("typed", "matrix")
    )
    pixels, digests = state["pixels_"], state["digests_"]
    if pixels is not None and (digests is None or pixels.shape[3] not in (1, 3) or not pixels.size):
        raise ValueError("its thumbnails are no pictures.")
    held = Held(
        thumbnails=None if pixels is None else Thumbnails(pixels, digests),
        typed=typed,
        matrix=matrix,
        dates=tuple(state["dates_"]),
        naming=tuple(state["naming_"]),
        **{name: state[f"{name}_"] for name in _OF_HELD},
    )
    found = _around(from_sections(sections), held, state["mapped_"], state["n_rows_"])
    if len(state["is_given_"]) != len(found.names) or not {
        *filter(None, (held.color, held.label)),
        *held.naming,
    } <= {*held.names}:
        raise ValueError("its names and columns do not fit together.")
    notes = list(zip(state["topics_"], state["notes_"], strict=True))
    return replace(found, notes=notes, **{name: state[f"{name}_"] for name in _OF_FINDINGS})


def of_pipeline(pipeline: TablePipeline) -> Findings:
    """For a map with clusters that holds no columns, as `embed` and earlier releases save it."""
    if (known := pipeline._annotations) is None or not can_grow(pipeline):
        raise ValueError("Only a NeighborMap with clusters can be updated, as explore saves it.")
    rows, text = np.arange(known.n_features_in_), pipeline[0].text
    # Its own texts are gone, but those of new rows can still name a new group.
    columns = [(known.label, known.classes()), (text, Categories([], np.full(len(rows), -1)))]
    typed = frame_of([(name, column) for name, column in columns if name], len(rows))
    naming = () if text is None else (text,)
    held = Held(None, rows, typed, frame_of([], len(rows)), label=known.label, naming=naming)
    return _around(pipeline, held, rows, len(rows))


def _around(pipeline: TablePipeline, held: Held, mapped: Any, n_rows: int) -> Findings:
    model, clusterer, known = pipeline[-1], pipeline.clusters_, pipeline._annotations
    if not (known and isinstance(model, NeighborMap) and isinstance(clusterer, NeighborClustering)):
        raise ValueError("it lacks a map, clusters or their names.")
    labels = clusterer.labels_ if known.labels_ is None else known.labels_
    parts = (model.embedding_, clusterer.labels_, labels, held.typed, held.matrix)
    if {*map(len, parts)} != {len(held)} or not 0 <= mapped.min() <= mapped.max() < n_rows:
        raise ValueError("its parts do not have the same rows.")
    return Findings(
        pipeline[0],
        pipeline.named_steps.get("features"),
        model,
        clusterer,
        _sheet(held, mapped, n_rows),
        mapped,
        held,
        labels,
        clusterer.probabilities_,
        names=known.cluster_names_.tolist(),
        is_given=np.zeros(len(known.cluster_names_), bool),
        batches=np.zeros(len(held), np.int32),
        novelty=np.full(len(held), np.nan),
        verdict=verdict(clusterer),
        notes=[],
    )


def _sheet(held: Held, mapped: Any, n_rows: int) -> Sheet:
    columns = (
        {} if held.id is None else {held.id: with_whole_numbers(pa.array(held.ids, pa.string()))}
    )
    for name in held.typed.names:
        if isinstance(column := held.column(name), Categories):
            columns[name] = pa.array(column.cells(), pa.string())
        elif name in held.dates:
            columns[name] = pa.array(np.round(column * 1e6).astype("M8[us]"), from_pandas=True)
        else:
            columns[name] = with_whole_numbers(pa.array(column, from_pandas=True))
    is_whole = held.id is None and len(held) == n_rows
    positions = held.ids if is_whole else np.arange(n_rows)
    return Sheet.of_columns(spread(columns, mapped, n_rows), held.id, positions)
