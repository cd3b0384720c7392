"""Write the numbers, dates, sums and measures of a Chinese or English sentence as words, with wetext."""

import functools
import re

from rocready.speech.splitting import TAG

# wetext would put a backslash before the last two, and read the digit of [AH0].
_KEPT = re.compile(rf'({TAG}|["\\])')
# It also takes "No." for "number" and "Sat" for "Saturday", so it is shown only the words next to a digit.
# A single letter after one is left out too: "2 m" would become two minutes.
_NEAR_DIGITS = re.compile(r"(?<!\S)(?:(?:[^\s\d]+ )?[^\s\d]*\d\S* ?)+(?:(?![a-z]\W?(?!\S))[^\s\d]+(?!\S))?")
_DOTTED = re.compile(r"(?<![\d.])\d+(?:\.\d+){2,}")
_DECADE = re.compile(r"\b((?:1\d|20)\d0|(?<=['\u2019])\d0)'?s\b")
_CENTS = re.compile(r"(\$\d[\d,]*)\.(\d\d)(?!\w| [a-z]+illion| thousand)")
_THOUSAND = re.compile(
    r"((?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|teen|ty|hundred) )?thousand\b"
)
_LONGEST = 500  # Characters in one call, whose memory grows with them.


def has_digits(sentence: str) -> bool:
    return bool(re.search(r"\d", _KEPT.sub("", sentence)))


def spelled(sentence: str, language: str) -> str:
    """Other languages keep their digits, which the model reads by itself."""
    parts = _KEPT.split(sentence)
    if language == "zh":
        parts[::2] = [_words(part, "zh") for part in parts[::2]]
    elif language == "en":
        parts[::2] = [_NEAR_DIGITS.sub(_english, part) for part in parts[::2]]
    return "".join(parts)


def _english(found: re.Match[str]) -> str:
    """First rewrites what wetext misreads. Where it has no reading for the phrase, it gets single words."""
    text = _DOTTED.sub(lambda version: version[0].replace(".", " point "), found[0])
    text = _DECADE.sub(lambda decade: re.sub("y$", "ie", _words(decade[1], "en")) + "s", text)
    text = _CENTS.sub(_dollars_and_cents, re.sub(r"\b([Nn])o\. ?(?=\d)", r"\1umber ", text))
    text = re.sub(r"(?<!\S)(\d[\d.,]*) ?€", r"€\1", text)
    words = re.sub(r"\S+", lambda word: _words(word[0], "en"), _words(text, "en"))
    return (
        _THOUSAND.sub(lambda each: each[0] if each[1] else "one thousand", words) if "1," in text else words
    )


def _dollars_and_cents(found: re.Match[str]) -> str:
    cents = int(found[2])
    parts = [found[1]] * (found[1] != "$0" or not cents) + [f"{cents} cent{'s' * (cents > 1)}"] * (cents > 0)
    return " and ".join(parts)


def _words(text: str, language: str) -> str:
    if not re.search(r"\d", text):
        return text
    if len(text) > _LONGEST:
        gaps = [gap.end() for gap in re.finditer("[ \uff0c、]", text[:_LONGEST])]
        cut = gaps[-1] if gaps else _LONGEST
        return _words(text[:cut], language) + _words(text[cut:], language)
    core = text.strip()
    return text.replace(core, _normalised(core, language) or core, 1)


@functools.lru_cache(maxsize=1024)
def _normalised(text: str, language: str) -> str:
    """Empty where the grammar has no reading."""
    import wetext

    try:
        return str(wetext.normalize(text, lang=language))
    except (AssertionError, IndexError, RuntimeError, ValueError):
        return ""
