"""The long passages that many texts share, such as a disclaimer, and that say nothing of any."""

import re
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile

SAMPLED_TEXTS = 500
#: In characters. What is shorter leaves a model enough else to read.
SHORTEST = 150
LEAST_SHARE = 0.1
_SENTENCE = re.compile(r"^|(?<=[.!?:,])\s+|(?<=[\n。])")


def stock_passages(texts: Sequence[str]) -> list[str]:
    """Of distinct texts. A passage counts only if its texts say something beside it."""
    some, passages = list(texts[:: 1 + len(texts) // SAMPLED_TEXTS]), list[str]()
    openings = Counter(opening for text in some for opening in dict.fromkeys(_openings(text)))
    fewest = max(5, LEAST_SHARE * len(some))
    for opening, count in openings.most_common(200):
        if count < fewest or len(holders := [text for text in some if opening in text]) < fewest:
            continue
        tails = [text[text.index(opening) :] for text in holders]
        shared = "".join(a for a, _ in takewhile(_agree, zip(min(tails), max(tails), strict=False)))
        end = max(found.end() for found in _SENTENCE.finditer(shared))
        passage = (shared[:end] if 2 * end > SHORTEST else shared).strip()
        rests = [re.findall(r"[^\W\d]", text.replace(passage, "")) for text in holders]
        if statistics.median(map(len, rests)) >= 20:
            passages.append(passage)
            some = [without([passage], text) for text in some]
    return passages


def without(passages: Iterable[str], text: str) -> str:
    """A text that holds nothing else stays whole."""
    for passage in passages:
        if passage in text:
            text = text.replace(passage, "").strip() or text
    return text


def _agree(pair: tuple[str, str]) -> bool:
    return pair[0] == pair[1]


def _openings(text: str) -> list[str]:
    starts = (found.end() for found in _SENTENCE.finditer(text, 0, 10_000))
    return [text[at : at + SHORTEST] for at in starts if at + SHORTEST <= len(text)]
