"""From what a user writes to the segments that the engine speaks."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from rocready.errors import InputError
from rocready.speech.languages import HAN, KANA, check_language, language_of
from rocready.speech.markup import unmarked
from rocready.speech.model.tags import without_controls
from rocready.speech.numerals import needs_spelling, spelled
from rocready.speech.splitting import packed, sentences

MOST_CHARACTERS = 100_000  # About two hours of English.

_NOTHING = "the text has nothing to speak, only punctuation or symbols"
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u00ad\u200b\u2060\ufeff]")
_WIDE = f"{HAN}{KANA}\u3001-\u303f\uff01-\uff1f"
_CHINESE = f"{HAN}\u3001\u3002\uff01\uff0c\uff1a\uff1b\uff1f"
_WIDE_GAP = re.compile(f"(?<=[{_CHINESE}]) (?=[{_CHINESE}])")
_VARIANT = re.compile(r"[\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff05¼-¾\u2150-\u215e]|(?<=\d)\uff0e(?=\d)")
_NARROW_STOP = re.compile(rf"(?<=[{HAN}])(?:\.(?![.A-Za-z0-9])|[,!?;]) ?(?=[{HAN}]|$)")
_WIDENED = str.maketrans(".,!?;", "。\uff0c\uff01\uff1f\uff1b", " ")
# Upstream's front end keeps these from the model too.
_UNSEEN = str.maketrans({"²": "平方", "³": "立方", **dict.fromkeys("\uff08\uff09【】", "")})
_CLOSERS = re.compile(r"""(?:["'”\u2019»)\uff09】》」』]|</[a-z]{1,15}>){1,4}$""")


def segments(text: str, count_tokens: Callable[[str], int], language: str | None = None) -> list[str]:
    """The normalised text, cut at sentence ends where it can be. Without `language` it is detected."""
    check_text(text)

    def length(part: str) -> int:
        """Chinese is measured in characters, as upstream measures it, whatever the tokenizer joins."""
        return max(count_tokens(part), len(re.findall(f"[{_WIDE}]", part)))

    parts = (part.strip() for part in packed(_sentences(text, language, close=True), length))
    if not (found := [part for part in parts if speakable(part)]):
        raise InputError(_NOTHING)
    return found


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
        raise InputError(_NOTHING)


def speakable(text: str) -> bool:
    """A sound such as [laughter] counts; <strong> alone does not."""
    return any(map(str.isalnum, re.sub(r"</?[a-z]{1,15}>", "", text)))


def _paragraphs(text: str) -> list[str]:
    if re.search("[\ud800-\udfff]", text):
        raise InputError("the text is not valid UTF-8")
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    text = _VARIANT.sub(_usual, without_controls(unmarked(without_controls(text))))
    blocks = re.split(r"\n\s*\n", text)
    return [_WIDE_GAP.sub("", " ".join(words)) for block in blocks if (words := block.split())]


def _sentences(text: str, language: str | None, *, close: bool) -> Iterator[str]:
    check_language(language)
    paragraphs = _paragraphs(text)
    whole = " ".join(paragraphs)
    for paragraph in paragraphs:
        if _is_chinese(paragraph, whole, language):
            paragraph = _widened(paragraph)
        for sentence in sentences((_closed(paragraph) if close else paragraph) + " "):
            if _is_chinese(sentence, whole, language):
                yield _chinese(sentence)
            elif needs_spelling(sentence):
                yield spelled(sentence, language or language_of(sentence, whole))
            else:
                yield sentence


def _is_chinese(part: str, whole: str, language: str | None) -> bool:
    return bool(re.search(f"[{HAN}]", part)) and (language or language_of(part, whole)) == "zh"


def _chinese(sentence: str) -> str:
    """A space stays only between Latin words. One beside a number would also hide a date from wetext."""

    def tight(text: str) -> str:
        return re.sub(f"(?<=[{_WIDE}]) | (?=[{_WIDE}])", "", text)

    sentence = re.sub(r"(?<=[^\W\d]) - |(?<=[\w\uff09])——(?=[\w【])", "\uff0c", sentence)
    return _widened(tight(spelled(tight(sentence), "zh").translate(_UNSEEN)))


def _widened(chinese: str) -> str:
    return _NARROW_STOP.sub(lambda stop: stop[0].translate(_WIDENED), chinese)


def _usual(variant: re.Match[str]) -> str:
    """Full-width letters and digits, and fractions such as ½, in ASCII."""
    text = unicodedata.normalize("NFKC", variant[0]).replace("\u2044", "/")
    return " " * ("/" in text and variant.string[variant.start() - 1 : variant.start()].isdigit()) + text


def _closed(paragraph: str) -> str:
    """A heading or a last sentence gets its stop, as upstream gives it."""
    bare = paragraph.rstrip(",\uff0c、 ")
    last = _CLOSERS.sub("", bare[-80:])
    if not (last[-1:].isalnum() or last.endswith("%")):
        return paragraph
    return bare + ("。" if re.search(f"[{_WIDE}]", last[-8:]) else ".")
