"""The terms of a name, and how they are put within its length."""

from collections.abc import Sequence
from dataclasses import dataclass

LONGEST_NAME = 40


@dataclass(frozen=True)
class Term:
    text: str
    #: The column that it speaks of, or none for a word.
    column: str | None = None
    #: A shorter form: a level that is understood without its column.
    bare: str | None = None
    #: An effect size.
    score: float = 0.0


@dataclass(frozen=True)
class Room:
    """What a name may hold. One of more than three terms may be longer in proportion."""

    n_terms: int

    @property
    def length(self) -> int:
        return LONGEST_NAME * max(3, self.n_terms) // 3

    def fits(self, terms: Sequence[Term]) -> bool:
        return len(", ".join(term.bare or term.text for term in terms)) <= self.length

    def spelled(self, terms: Sequence[Term], ending: str = "") -> str:
        """In full if there is room; else with levels bare, and then with the longest parts cut."""
        texts, longest = [term.text for term in terms], self.length - len(ending)
        for at in sorted(range(len(terms)), key=lambda at: -len(texts[at])):
            if len(", ".join(texts)) > longest:
                texts[at] = terms[at].bare or texts[at]
        width = longest
        while len(name := ", ".join(_cut(text, width) for text in texts)) > longest and width > 8:
            width -= 1
        return name + ending


def _cut(text: str, width: int) -> str:
    """In the middle, as a term has its direction at the start or its level at the end."""
    if len(text) <= width:
        return text
    head, tail = text[: width // 2 + 1], text[-((width - 1) // 2) - 1 :]
    head = head.rpartition(" ")[0] if " " in head[len(head) // 2 :] else head[:-1]
    tail = tail.partition(" ")[2] if " " in tail[: len(tail) // 2] else tail[1:]
    return f"{head}…{tail}"
