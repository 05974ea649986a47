"""The words of a text in any script, and those of them that can name a topic."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import permutations, repeat, takewhile

import nh3
import regex
import stop_words

#: Scripts without spaces. A character of the first kind is a syllable, of the second a sound.
_SYLLABLES = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
_SOUNDS = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{M}]]"
_UNSPACED = f"[{_SYLLABLES}{_SOUNDS}]"
#: A letter, then letters, marks and digits, with what an apostrophe joins to them.
_WORD = rf"(?<![\w--{_UNSPACED}])[\p{{L}}--{_UNSPACED}](?:'?[\w--{_UNSPACED}])+"
_RUN = rf"{_SYLLABLES}{{2}}|(?:(?=\p{{L}}){_SOUNDS}\p{{M}}*+){{3}}"
_find_words, _find_runs, _find_unspaced = (
    regex.compile(pattern, regex.V1).findall for pattern in (_WORD, _RUN, f"{_UNSPACED}+")
)
#: The same words, and sooner.
_find_ascii_words = re.compile(r"\b[a-z]\w*(?:'\w+)+|\b[a-z]\w+", re.A).findall
#: `<div>` alone is more often what a text is about, as in a question of a programmer.
_MARKUP = re.compile(
    r"</[a-zA-Z][\w:]*\s*>|<(?:br|hr)\s*/?>|<[a-zA-Z]+\s[^<>]{0,500}=[^<>]{1,500}>"
)
_ENTITY = re.compile(r"&#?\w{2,8};")
_ADDRESS = re.compile(r"(?i)\b(?:https?://|www\.)[!-~]+|(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]+", re.A)
SAMPLED_TEXTS = 2000
#: English words that no topic owns. The usual lists also have "bill", "fire" and "system".
ENGLISH = frozenset(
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


def plain(text: str) -> str:
    """Without HTML, web addresses and mail addresses. Any other text stays as it is."""
    if "<" in text and _MARKUP.search(text):
        text = " ".join(html.unescape(nh3.clean(text.replace("<", " <"), tags=set())).split())
    elif "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "@" in text or "://" in text or "www." in text.lower():
        text = _ADDRESS.sub("", text).strip()
    return text


def words_of(text: str) -> list[str]:
    """In lower case. Where a script has no spaces, all its short runs of characters."""
    if text.isascii():
        return _find_ascii_words(text.lower())
    return list(_find_words(text := _folded(text)) + _find_runs(text, overlapped=True))


def count_words(text: str) -> float:
    """Roughly: where a script has no spaces, a word is about two or three characters."""
    return len(text.split()) + sum(map(len, _find_unspaced(text[:200]))) / 2.5


def languages(texts: Sequence[str]) -> Counter[str]:
    """The share of the texts in each language, of those that their function words give away."""
    some, found = texts[:: 1 + len(texts) // SAMPLED_TEXTS], Counter[str]()
    for text in some:
        words = {*words_of(text[:1000])}
        counts = {name: len(words & listed) for name, listed in _function_words().items()}
        if counts[best := max(counts, key=counts.__getitem__)] >= 2:
            found[best] += 1
    return Counter({name: count / len(some) for name, count in found.items()})


def function_words(texts: Sequence[str]) -> frozenset[str]:
    """Those of English and of the texts' languages. "War" is one in German, but not in English."""
    spoken = (name for name, share in languages(texts).items() if share >= 0.02)
    return ENGLISH.union(*(_function_words()[name] for name in spoken))


def are_forms(a: str, b: str) -> bool:
    """Whether two words differ only in their endings, as "charge" and "charging" do."""
    if _find_unspaced(a):
        return bool({*words_of(a)} & {*words_of(b)})
    shared = len(list(takewhile(bool, map(str.__eq__, a, b))))
    return shared >= min(4, len(a), len(b)) >= 3 and shared >= min(len(a), len(b)) - 2 * (
        shared > 4
    )


def whole(word: str, texts: Sequence[str], others: Sequence[str]) -> str:
    """The word around a run of characters, as far as it parts the `texts` from the `others`."""
    if not _find_unspaced(word):
        return word

    def is_telling(part: str) -> bool:
        inside, outside = (sum(part in t for t in of) / max(1, len(of)) for of in (texts, others))
        return inside > 2 * outside

    runs = [run for text in texts for run in _find_unspaced(text) if word in run]
    particles = _function_words()["chinese"] | _function_words()["japanese"]
    is_syllables = regex.match(_SYLLABLES, word)
    for side, edge in ((r"(?=\P{M})\X#", 0), (r"#\X", -1)):
        while len(word) < (4 if is_syllables else 20):
            find = regex.compile(side.replace("#", word)).findall
            longer = Counter(found for run in runs for found in {*find(run)}).most_common(1)
            # Sounds are no word until they are grown, so the likelier of two words will do.
            if not longer or longer[0][1] < (0.8 if is_syllables else 0.5) * len(runs):
                break
            added = _find_runs(longer[0][0], overlapped=True)[edge]
            if added[edge] in particles or not is_telling(added):
                break
            word = longer[0][0]
            runs = [run for run in runs if word in run]
    if is_syllables and len(core := word[not is_telling(word[0]) :]) > 1:
        word = core[:-1] if len(core) > 2 and not is_telling(core[-1]) else core
    return word


def as_phrases(words: list[str], texts: Sequence[str]) -> list[str]:
    """With those joined that mostly stand side by side in the `texts`, as "exchange rate" does."""
    lines = [f" {' '.join(words_of(text))} " for text in texts] if len(words) > 1 else []

    def count(phrase: str) -> int:
        return sum(map(str.__contains__, lines, repeat(f" {phrase} ")))

    for a, b in permutations([word for word in words if not _find_unspaced(word)], 2):
        if 2 * count(f"{a} {b}") > min(count(a), count(b)):
            first = min(a, b, key=words.index)
            rest = [f"{a} {b}" if w == first else w for w in words if w == first or w not in (a, b)]
            return as_phrases(rest, texts)
    return words


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower()).replace("\u2019", "'")


@cache
def _function_words() -> dict[str, frozenset[str]]:
    """By language, with English first so that it wins a tie."""
    others = sorted({*stop_words.AVAILABLE_LANGUAGES} - {"english"})
    return {"english": ENGLISH} | {
        name: frozenset(map(_folded, stop_words.get_stop_words(name))) for name in others
    }
