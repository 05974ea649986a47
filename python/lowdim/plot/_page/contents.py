"""What a page or a picture shows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._frames.cells import Categories, Column
from lowdim._frames.frames import Frame


@dataclass(frozen=True)
class Overview:
    """What the list of clusters has beyond their names and sizes, by cluster."""

    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: The most typical points first.
    typical: Sequence[NDArray[np.intp]] = ()
    #: The column that the reader came for, which a panel and a hover always show.
    label: str | None = None


@dataclass(frozen=True)
class Contents:
    """All but `background` have a row for each point."""

    points: NDArray[Any]
    axis_names: list[str]
    frames: Sequence[Frame] = ()
    #: The name of each, and its cells. Without ids, rows are numbered from 0.
    ids: tuple[str, NDArray[Any]] | None = None
    color: tuple[str, Column] | None = None
    #: The columns that count seconds since 1970.
    dates: Collection[str] = ()
    #: Whether only more of a column is telling.
    are_genes: bool = False
    #: Points that are drawn in grey, and cannot be chosen.
    background: NDArray[Any] | None = None
    #: Named groups, from coarse to fine. Without `color`, that at `main_layer` gives the colours.
    layers: Sequence[Categories] = ()
    main_layer: int = -1
    #: "region" if no gaps part the groups.
    layer_name: str = "cluster"
    overview: Overview = Overview()
    #: Each row's nearest rows in the data.
    neighbors: NDArray[Any] | None = None
    #: Columns that the fit gave, such as novelty. They colour the map, and explain no group.
    of_map: Sequence[tuple[str, Column]] = ()
    #: What a widget's selection calls each point, if not its number.
    positions: NDArray[np.intp] | None = None
    #: The columns that a picture draws as arrows.
    arrows: Frame | None = None
    #: By point, height, width and channel.
    thumbnails: NDArray[np.uint8] | None = None
    #: The lists of an audit, as audit.js takes them.
    audit: list[dict[str, Any]] | None = None
    #: Whether they, and not the clusters, are listed at first.
    opens_audit: bool = False
    #: How the map was made.
    choices: Sequence[str] = ()
