"""The names of rows and columns, and the one rule by which two inputs are matched."""

import sys
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_like_dataframe, is_pandas_like_series
from numpy.typing import NDArray

from lowdim._wording import listed


def is_anndata(X: Any) -> bool:
    """Tell without importing anndata."""
    return isinstance(X, getattr(sys.modules.get("anndata"), "AnnData", ()))


def column_names(X: Any) -> list[Any] | None:
    """Those of a data frame of any library, or the genes of an AnnData."""
    if is_anndata(X):
        return list(X.var_names)
    if is_pandas_like_dataframe(X):  # Its names may repeat, which narwhals refuses.
        return list(X.columns)
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    return frame.columns if isinstance(frame, nw.DataFrame) else None


def row_index(X: Any) -> Any:
    """The index of a pandas DataFrame or Series, the cells of an AnnData, or None."""
    if is_pandas_like_dataframe(X) or is_pandas_like_series(X):
        return X.index
    return X.obs_names if is_anndata(X) else None


def row_names(X: Any) -> list[str] | None:
    """The index as text, unless it only counts the rows."""
    return None if (index := row_index(X)) is None or is_numbered(index) else as_names(index)


def as_names(labels: Iterable[Any]) -> list[str]:
    """As text, since a CSV file gives numeric ids as numbers down its side and as text on top."""
    return [
        str(label).removesuffix(".0") if isinstance(label, Real) else str(label).strip()
        for label in labels
    ]


def is_numbered(labels: Iterable[Any]) -> bool:
    """Whether the labels are only the default 0, 1, 2 of pandas or AnnData."""
    return all(str(label) == str(at) for at, label in enumerate(labels))


def folded(name: str) -> str:
    """What the spellings of one name share."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


class Names:
    """Finds a name in a list. Its case counts only where that tells two names apart."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    @cached_property
    def _alike(self) -> dict[str, list[int]]:
        alike = defaultdict(list)
        for at, name in enumerate(self._names):
            alike[folded(name)].append(at)
        return alike

    def places(self, name: str) -> list[int]:
        alike = self._alike.get(folded(name), [])
        return alike if len(alike) == 1 else [at for at in alike if self._names[at] == name]


def match(
    wanted: Sequence[Any] | None,
    given: Sequence[Any] | None,
    source: str,
    kind: str = "column",
    needer: str = "the model",
    *,
    may_lack: bool = False,
) -> NDArray[np.intp] | None:
    """Where each `wanted` name is among those `given` by `source`, or None if order decides.

    Order decides if the names are equal, or if a side has none. Default numbers are names only
    where the other side has the same numbers. `source` may have further names, or with `may_lack`
    fewer, whose place is -1. Names that disagree are refused.
    """
    if (
        wanted is None
        or given is None
        or (wanted := as_names(wanted)) == (given := as_names(given))
    ):
        return None
    if is_numbered(wanted) or is_numbered(given):
        if not ({*wanted} == {*given} or (len(given) > len(wanted) and {*wanted} <= {*given})):
            return None
        if kind == "row" and len(wanted) == len(given):
            warnings.warn(
                f"{source} and {needer} number their rows in different orders, and are matched by "
                "those numbers. Pass an array to match them by position.",
                stacklevel=4,
            )
    names = Names(given)
    found = [names.places(name) for name in wanted]
    # One name must not stand for both "a" and "A".
    owners = {at: name for name, ats in zip(wanted, found, strict=True) for at in ats}
    owners |= {
        ats[0]: n for n, ats in zip(wanted, found, strict=True) if ats and given[ats[0]] == n
    }
    found = [[at for at in ats if owners[at] == n] for n, ats in zip(wanted, found, strict=True)]
    absent = list(dict.fromkeys(name for name, ats in zip(wanted, found, strict=True) if not ats))
    others = [name for at, name in enumerate(given) if at not in owners]
    if absent and (others or not may_lack):
        instead = f" Its other names are {listed(others)}." if others else ""
        raise ValueError(f"{source} lacks {kind}s that {needer} needs: {listed(absent)}.{instead}")
    repeats = [name for name, ats in zip(wanted, found, strict=True) if len(ats) > 1]
    if kind == "column" and len(owners) < len(wanted):
        repeats += [name for name in {*wanted} if wanted.count(name) > 1]
    if not repeats:
        return np.array([ats[0] if ats else -1 for ats in found], np.intp)
    # Only their order tells those of one name apart.
    if [owners[at] for at in sorted(owners)] != wanted:
        raise ValueError(
            f"Several {kind}s are named {listed(sorted({*repeats}))}, and {source} does not have "
            f"them in the order of {needer}; make the names unique."
        )
    return np.array(sorted(owners), np.intp)


def in_order(data: Any, rows: Any, source: str, needer: str = "X") -> Any:
    """`data` with its rows in the order of the names `rows`, where both have names."""
    index = row_index(data)
    if index is None or rows is None or index.equals(rows):
        return data
    if (places := match(rows, index, source, "row", needer)) is None:
        return data
    return data[places] if is_anndata(data) else data.iloc[places]
