"""From what a user writes to the segments that the engine speaks."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from rocready.errors import InputError
from rocready.speech.languages import HAN, KANA, check_language, language_of
from rocready.speech.numerals import has_digits, spelled
from rocready.speech.splitting import packed, sentences

MOST_CHARACTERS = 100_000  # About two hours of English.

# Upstream's examples put the system prompt before every text. The engine adds its own.
_MARKER = re.compile(r"You are a helpful assistant\.\s*(?=[^<]{0,300}<\|endofprompt)|<\|\w{0,40}\|>|<\||\|>")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u00ad\u200b\u2060\ufeff]")
_WIDE = f"{HAN}{KANA}\u3001-\u303f\uff01-\uff1f"
_WIDE_GAP = re.compile(f"(?<=[{HAN}\u3001\u3002\uff0c]) (?=[{HAN}])")


def segments(text: str, count_tokens: Callable[[str], int], language: str | None = None) -> list[str]:
    """The normalised text, cut at sentence ends where it can be. Without `language` it is detected."""
    check_text(text)
    parts = (part.strip() for part in packed(_sentences(text, language, close=True), count_tokens))
    return [part for part in parts if speakable(part)]


def normalise(text: str, language: str | None = None) -> str:
    """For a transcript: numbers as words, on one line, and without control markers."""
    return "".join(_sentences(text, language, close=False)).strip()


def plain(text: str) -> str:
    """For an instruction: on one line, and without control markers."""
    return " ".join(_paragraphs(text))


def check_text(text: str) -> None:
    """Raises InputError for text that cannot be spoken. It needs no model, and is quick."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"the text has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}")
    if not text.strip():
        raise InputError("the text is empty")
    if not speakable(plain(text)):
        raise InputError("the text has nothing to speak, only punctuation or symbols")


def speakable(text: str) -> bool:
    """A sound such as [laughter] counts; <strong> alone does not."""
    return any(map(str.isalnum, re.sub(r"</?[a-z]{1,15}>", "", text)))


def _paragraphs(text: str) -> list[str]:
    if re.search("[\ud800-\udfff]", text):
        raise InputError("the text is not valid UTF-8")
    text = _MARKER.sub(" ", unicodedata.normalize("NFC", _INVISIBLE.sub("", text)))
    blocks = re.split(r"\n\s*\n", "\n".join(text.splitlines()))
    return [_WIDE_GAP.sub("", " ".join(words)) for block in blocks if (words := block.split())]


def _sentences(text: str, language: str | None, *, close: bool) -> Iterator[str]:
    check_language(language)
    paragraphs = _paragraphs(text)
    whole = " ".join(paragraphs)
    for paragraph in paragraphs:
        for sentence in sentences((_closed(paragraph) if close else paragraph) + " "):
            if has_digits(sentence):
                yield _WIDE_GAP.sub("", spelled(sentence, language or language_of(sentence, whole)))
            else:
                yield sentence


def _closed(paragraph: str) -> str:
    """A heading or a last sentence gets its stop, as upstream gives it."""
    bare = paragraph.rstrip(",\uff0c、 ")
    if not (bare[-1:].isalnum() or bare.endswith("%")):
        return paragraph
    return bare + ("。" if re.search(f"[{_WIDE}]", bare[-8:]) else ".")
