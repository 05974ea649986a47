"""The words of a text that can name a topic, and the phrases that they form."""

import re
from collections.abc import Sequence
from itertools import permutations, takewhile

#: Words of two letters or more, with what an apostrophe joins to them.
WORD = r"(?u)\b[^\W\d_][\w'’]*\w\b"  # noqa: RUF001
#: English words that no topic owns. Those of other languages are as common in every group.
FUNCTION_WORDS = frozenset(
    re.findall(
        r"\S+",
        """
        about after again all also am an and any anything are aren't as at be because been before
        being both but by can can't cannot could couldn't did didn't do does doesn't doing don't
        each even for from get getting go got had has hasn't have haven't having he hello help her
        here hi him his how i'd i'll i'm i've if in into is isn't it it's its just know let like may
        me might more much must my need no not now of on one only or other our please seem seems she
        should so some something still such tell than thank thanks that that's the their them then
        there there's these they this those through to too us use used using very via want was
        wasn't way we were what what's when where which while who why will with won't would yet you
        your
        """,
    )
)


def are_forms(a: str, b: str) -> bool:
    """Whether two words differ only in their endings, as "charge" and "charging" do."""
    shared = len(list(takewhile(bool, map(str.__eq__, a, b))))
    return shared >= min(4, len(a), len(b)) >= 3 and shared >= min(len(a), len(b)) - 2 * (
        shared > 4
    )


def as_phrases(words: list[str], texts: Sequence[str]) -> list[str]:
    """With those joined that mostly stand side by side in the `texts`, as "exchange rate" does."""
    lines = [f" {' '.join(re.findall(WORD, text.lower().replace('-', ' ')))} " for text in texts]

    def count(phrase: str) -> int:
        return sum(f" {phrase} " in line for line in lines)

    for a, b in permutations(words, 2):
        if 2 * count(f"{a} {b}") > min(count(a), count(b)):
            first = min(a, b, key=words.index)
            rest = [f"{a} {b}" if w == first else w for w in words if w == first or w not in (a, b)]
            return as_phrases(rest, texts)
    return words
