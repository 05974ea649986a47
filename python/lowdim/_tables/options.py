"""What the user says of an input, and what the reader has to say of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lowdim._validation.parameters import check_choice, check_integer
from lowdim._wording import option

#: Names in a list, or as on the command line: "a,b,c:f".
Selection = str | Sequence[str] | None


@dataclass
class Options:
    """Each is described in docs/reading.md."""

    use: str | None = None
    sheet: str | None = None
    encoding: str = "utf-8-sig"
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_rows: int = 0
    transpose: bool = False
    labels: str | None = None
    id: str | None = None
    label: str | None = None
    color: str | None = None
    text: str | None = None
    keep: Selection = None
    columns: Selection = None
    exclude: Selection = None
    categorical: Selection = None
    categories: str | None = None
    scale: str | None = None
    missing: str | None = None
    metric: str | None = None
    distances: bool = False
    similarities: bool = False
    #: The topic and the text of each choice that the reader made.
    notes: list[tuple[str, str]] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        check_integer("skip_rows", self.skip_rows, 0)
        check_choice("decimal", self.decimal, [None, ".", ","])
        check_choice("categories", self.categories, [None, "skip", "encode"])
        check_choice("missing", self.missing, [None, "error", "drop", "mean", "median"])
        self.distances |= self.similarities
        self.delimiter = "\t" if self.delimiter in ("tab", r"\t") else self.delimiter
        if self.delimiter is not None and len(self.delimiter.encode()) != 1:
            raise ValueError(
                f"{option('delimiter')} must be one character or tab, got {self.delimiter!r}."
            )

    def note(self, topic: str, text: str) -> None:
        self.notes.append((topic, text))
