"""Tell which of the model's languages a text is in, which decides how its numbers are read."""

import functools
import re
from typing import Any

from rocready.errors import InputError

LANGUAGES = ("zh", "en", "ja", "ko", "de", "es", "fr", "it", "ru")
HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
KANA = "\u3041-\u3096\u30a1-\u30fa\uff66-\uff9d"

# Each match weighs about as much as a word.
_SCRIPTS = {
    "zh": re.compile(f"[{HAN}]"),
    "ko": re.compile("[\uac00-\ud7a3]"),
    "ru": re.compile("[\u0400-\u04ff]+"),
    "latin": re.compile("[A-Za-z\u00c0-\u024f]+"),
}
# However many English names a sentence has, this shows that it is Chinese.
_CHINESE_FRAME = re.compile(rf"[{HAN}][\d\uff0c]|\d[{HAN}]")
_LATIN = ("en", "de", "es", "fr", "it")
_SURE = 0.75  # A label such as "Number 5" scores up to 0.7 in the wrong language.
_SAMPLE = 2000  # Characters.


def check_language(language: str | None) -> None:
    if language not in (*LANGUAGES, None):
        raise InputError(f"unknown language {str(language)[:40]!r}: give one of {', '.join(LANGUAGES)}")


def language_of(sentence: str, whole: str) -> str:
    """A sentence that could be in several languages is taken to be in that of the whole text."""
    script = _script(sentence)
    if script == "latin" and _CHINESE_FRAME.search(sentence):
        script = "zh"
    if script == "zh" and _of_whole(whole) == "ja":
        return "ja"
    return (_latin(sentence) if script == "latin" else script) or _of_whole(whole)


@functools.lru_cache(maxsize=1)
def _of_whole(text: str) -> str:
    script = _script(text)
    return (_latin(text) if script == "latin" else script) or "en"


def _script(text: str) -> str | None:
    counts = {name: len(pattern.findall(text)) for name, pattern in _SCRIPTS.items()}
    kana = len(re.findall(f"[{KANA}]", text))
    if kana * 10 > counts["zh"]:  # Chinese quotes the odd kana; Japanese cannot do without them.
        counts["ja"] = kana + counts.pop("zh")
    most = max(counts, key=counts.__getitem__)
    return most if counts[most] else None


def _latin(text: str) -> str | None:
    language, probability = _identifier().classify(text[:_SAMPLE])
    return str(language) if probability >= _SURE else None


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(_LATIN)
    return identifier
