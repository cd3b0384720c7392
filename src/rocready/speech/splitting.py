"""Cut text into sentences, and pack sentences into segments of a length that the model speaks well."""

import re
from collections.abc import Callable, Iterable, Iterator

Count = Callable[[str], int]

TAG = r"\[[^\W\d_][\w-]{0,15}\]|</?[a-z]{1,15}>"
"""The shape of the model's inline tags: [breath], <strong>, [AH0], [ǐ]."""
USUAL_TOKENS = 80
LONGEST_TOKENS = 100  # A sentence up to this long stays whole.
_SHORT_TOKENS = 20  # So little is spoken badly alone.

_CLOSERS = r"""(?:["'”\u2019»)\]」』\uff09】]|</[a-z]{1,15}>)*"""
_END = re.compile(rf"(?<![.!?…;])[.!?…;]+{_CLOSERS}\s|[。\uff01\uff1f\uff1b]+{_CLOSERS}\s?")
_ABBREVIATION = re.compile(
    r"(?<![\w'\u2019])(?:Mr|Mrs|Ms|Mme|Dr|Prof|St|Mt|Jr|Sr|Sra|Sig|Hr|Gen|Gov|Sen|Rev|Capt|Lt|Col|Sgt|vs|cf|ca"
    r"|bzw|[^\W\d_]|(?:[^\W\d_]{1,2}\.)+[^\W\d_])$"
)
_MAYBE_SHORTENED = re.compile(r"\b(?:\w{1,3}|approx|corp|dept|incl)$", re.IGNORECASE)
_BEFORE_NUMBER = re.compile(
    r"\b(?:no|nr|fig|vol|ch|sec|eq|pp|approx|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)$", re.IGNORECASE
)
_STRESSED = r"<(?P<tag>[a-z]{1,15})>.{0,80}?</(?P=tag)>"
_UNBROKEN = rf"\w?(?:{TAG})+|\d+(?:[.,:]\d+)*|[A-Za-z]+"
# From the best place to cut to the worst. Each pattern's matches, joined, are the text again.
_PARTS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rf"(?:{_STRESSED}|.)+?(?:[,:] |[\uff0c、\uff1a]|—+ ?| - |$)",
        rf"(?:{_STRESSED}|\S)+\s*|\s+",
        rf"(?:{_UNBROKEN}|.)[^\w\[<]{{0,3}}",
        rf"{TAG}|.",
    )
]


def sentences(paragraph: str) -> Iterator[str]:
    """Each with the space that follows it."""
    start = 0
    for end in _END.finditer(paragraph):
        before, after = paragraph[max(start, end.start() - 16) : end.start()], paragraph[end.end() :][:1]
        if end[0] == ". " and (
            (after.islower() and _MAYBE_SHORTENED.search(before))
            or _ABBREVIATION.search(before)
            or (after.isdigit() and _BEFORE_NUMBER.search(before))
            or re.fullmatch(r"\d{1,2}", before)  # The number of an item in a list.
        ):
            continue
        yield paragraph[start : end.end()]
        start = end.end()
    if start < len(paragraph):
        yield paragraph[start:]


def packed(parts: Iterable[str], count: Count, level: int = 0) -> list[str]:
    """Joins neighbours while they fit, and cuts a part that is too long alone."""
    result: list[str] = []
    for part in parts:
        if level < len(_PARTS) and count(part) > LONGEST_TOKENS:
            lead = [result.pop()] if result and count(result[-1]) < _SHORT_TOKENS else []
            result += packed([*lead, *(each[0] for each in _PARTS[level].finditer(part))], count, level + 1)
        elif result and _fit(result[-1], part, count):
            result[-1] += part
        else:
            result.append(part)
    if (
        len(result) > 1
        and count(result[-1]) < _SHORT_TOKENS
        and count("".join(result[-2:])) <= LONGEST_TOKENS
    ):
        result[-2:] = ["".join(result[-2:])]
    return result


def _fit(first: str, second: str, count: Count) -> bool:
    together = count(first + second)
    return together <= USUAL_TOKENS or (together <= LONGEST_TOKENS and count(first) < _SHORT_TOKENS)
