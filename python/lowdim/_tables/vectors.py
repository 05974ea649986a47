"""A vector in each cell, as a list or printed as text, becomes a column for each of its parts."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim._frames.cells import MISSING, NUMBER, as_vectors
from lowdim._tables.numbers import is_plain_number, resembles_number
from lowdim._tables.table import Table, free_name, is_text

#: What stands around and between the parts, as Python, NumPy, PyTorch and databases print them.
_WRAPPING = r"np\.\w+|array|tensor|dtype=[\w.]+|[\[\](){}|;,]"
_PART = rf"(?:{NUMBER.format('[.]')}|\.\.\.|…|nan|NaN)"


def is_vector(cell: str) -> bool:
    """Numbers in brackets, or without them at least three, which are not all whole."""
    if len(parts := re.sub(_WRAPPING, " ", cell[:400]).split()) < 2:
        return False
    if len(parts) == 2 and cell[0] + cell[-1] in ("(]", "[)"):  # An interval.
        return False
    is_closed = cell.endswith(("]", ")", "}")) and re.match(r"(array|tensor)?[\[({]", cell)
    is_bare = len(parts) > 2 and "." in cell and not resembles_number(cell)
    parts = parts[:-1] if len(cell) > 400 else parts
    return bool(is_closed or is_bare) and all(re.fullmatch(_PART, part) for part in parts)


def with_vectors(table: Table) -> Table:
    names, columns = table.names[: table.matrix_width], []
    vectors, lost, taken = dict(table.vectors), dict(table.lost), set(table.names)
    for name, cells in zip(table.names[table.matrix_width :], table.columns, strict=True):
        try:
            parts = None if name in table.aside else _parts(cells)
        except ValueError as error:
            parts, lost[name] = None, str(error)
        if parts is None:
            names.append(name)
            columns.append(cells)
        else:
            new = [free_name(f"{name}{at + 1}", taken) for at in range(parts.shape[1])]
            names, vectors, taken = names + new, vectors | dict.fromkeys(new, name), {*taken, *new}
            columns += map(pa.array, np.ascontiguousarray(parts.T))
    return replace(table, names=names, columns=columns, vectors=vectors, lost=lost)


def _parts(cells: pa.Array) -> np.ndarray | None:
    """None if they are no vectors. Lists of whole numbers may be codes, of any length."""
    if is_text(cells):
        if is_plain_number(cells[0].as_py() or "") and is_plain_number(cells[-1].as_py() or ""):
            return None
        head = [cell.strip() for cell in cells[:50].to_pylist() if cell]
        head = [cell for cell in head if cell.lower() not in (*MISSING, "[]")]
        if (
            not head
            or not any(map(is_vector, head[:2]))
            or 2 * sum(map(is_vector, head)) < len(head)
        ):
            return None
        cells = _parsed(cells, has_fractions=any("." in cell for cell in head))
    elif getattr(cells.type, "value_type", None) == pa.string() and pa.types.is_list(cells.type):
        if not any(
            "." in part and is_plain_number(part) for part in cells[0].as_py() or () if part
        ):
            return None
        cells = _parsed(pc.binary_join(cells, " "), has_fractions=True)
    inner = cells.type
    while pa.types.is_nested(inner) and hasattr(inner, "value_type"):
        inner = inner.value_type
    if inner == cells.type or not (pa.types.is_floating(inner) or pa.types.is_integer(inner)):
        return None
    parts = as_vectors(cells.to_numpy(zero_copy_only=False))
    if parts is None and pa.types.is_floating(inner):
        raise ValueError("holds vectors of unequal lengths; correct them")
    return parts


def _parsed(cells: pa.Array, has_fractions: bool) -> pa.Array:
    if pc.any(pc.match_substring_regex(cells, r"\.\.\.|…")).as_py():
        raise ValueError(
            'holds vectors that were saved with "..." in place of some parts; save them again, '
            "whole, as in Parquet"
        )
    bare = pc.utf8_trim_whitespace(pc.replace_substring_regex(cells, _WRAPPING, " "))
    is_gap = pc.is_in(pc.utf8_lower(bare), pa.array(MISSING, bare.type))
    words = pc.utf8_split_whitespace(pc.if_else(is_gap, None, bare))
    try:
        return words.cast(pa.large_list(pa.float64() if has_fractions else pa.int64()))
    except pa.ArrowInvalid as error:
        raise ValueError(
            f"holds vectors with a part that is no number ({error}); correct it"
        ) from None
