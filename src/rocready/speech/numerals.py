"""Write the numbers, dates, sums, measures and links of a Chinese or English sentence as words."""

import functools
import re

from rocready.speech.splitting import TAG

# wetext would put a backslash before the last two, and read the digit of [AH0].
_KEPT = re.compile(rf'({TAG}|["\\])')
# It also takes "No." for "number" and "Sat" for "Saturday", so it is shown only the words next to a digit.
# A single letter after one is left out too: "2 m" would become two minutes.
_NEAR_DIGITS = re.compile(r"(?<!\S)(?:(?:[^\s\d]+ )?[^\s\d]*\d\S* ?)+(?:(?![a-z]\W?(?!\S))[^\s\d]+(?!\S))?")
_DOTTED = re.compile(r"(?<![\d.])\d+(?:\.\d+){2,}")
_VERSION = re.compile(r"(?<![\d.])\d\d?(?:\.\d\d?){2,}(?!\.?\d)")  # And not a date such as 2024.1.5.
_DECADE = re.compile(r"\b((?:1\d|20)\d0|(?<=['\u2019])\d0)'?s\b")
_GROUPED = r"(?<![\d.])(?<!\d,)\d{1,3}(?:,\d{3})+(?!,?\d)"
_AMOUNT = r"\d+(?:,\d{3})*(?:\.\d+)?"
_MONEY = re.compile(
    rf"(?P<sign>[$£€])(?:(?P<least>{_AMOUNT})[-\u2013](?P=sign)?)?(?P<amount>{_AMOUNT})"
    r"(?:(?P<short>[kKmMB]|bn)\b| (?P<scale>thousand|[a-z]{1,2}illion)\b)?(?P<per>/(?=[a-z]))?"
)
_COINS = {"$": ("dollar", "cent", "cents"), "€": ("euro", "cent", "cents"), "£": ("pound", "penny", "pence")}
_SCALES = {"k": "thousand", "m": "million", "b": "billion"}
_PHONE = re.compile(
    r"(?<![\w.-])(?:\+\d{1,3}(?:[ -]\(?\d{2,4}\)?){2,4}|\(\d{3}\) ?\d{3}[ -]\d{4}|\d{3}[.-]\d{3}[.-]\d{4})\b"
)
_ADDRESS = re.compile(
    r"(?:https?://|(?<![\w.])(?=www\.)|(?<![\w.+-])(?=[\w.+-]{1,64}@[\w-]{1,63}\.\w))([\w./@?=&%#:+~-]*\w)/?",
    re.ASCII,
)
_SIGNS = {
    "en": {".": " dot ", "/": " slash ", "@": " at ", "-": " dash ", "_": " underscore "},
    "zh": {".": "点", "/": "斜杠", "@": " at ", "-": "杠", "_": "下划线"},
}
# What wetext misreads, and what it is given instead.
_BEFORE_ENGLISH = [
    (re.compile(pattern), instead)
    for pattern, instead in (
        (rf"(?<!\S)({_AMOUNT}) ?([$£€])(?!\d)", r"\2\1"),
        (r"(?<=\d)¢", " cents"),
        (r"\b([Nn])o\. ?(?=\d)", r"\1umber "),
        (r"(?<!\S)#(?=\d)", "number "),
        (r"\b24/7\b(?!/)", "twenty four seven"),
        (r"(?<=\d) ?\+ ?(?=\d)", " plus "),
        (r"(?<=\d) ?= ?(?=\d)", " equals "),
        (r"(?<![\w.,:/-])1(00\d|024|080)\b(?![,:/-]\d)", r"1,\1"),
        (r"(?<![\w-])(\d+%?) ?- ?(?=[\d.]+%)", r"\1 to "),
        (r"(?<=\d)\+(?!\S)", " plus"),
        (r"(?<=\d-\d\d)T(?=\d\d:)", " at "),
        (r"(?<![\w-])((?:1\d|20)\d\d)-(?=(?:1\d|20)\d\d\b(?!-))", r"\1 to "),
    )
]
_BEFORE_CHINESE = [
    (re.compile(pattern), instead)
    for pattern, instead in (
        (r"^(\d{1,2})[.)](?!\d) ?", r"\1、"),
        (r"(?<=\d) %", "%"),
        (r"(?<=[A-Za-z])-(?=\d)", " "),  # GPT-4 is not minus four.
        (rf"\$({_AMOUNT}[万亿]+)(?:美?元)?", r"\1美元"),
        (rf"[¥\uffe5]({_AMOUNT}[万亿]+)元?", r"\1元"),
    )
]
_THOUSAND = re.compile(
    r"((?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|teen|ty|hundred) )?thousand\b"
)
_LONGEST = 500  # Characters in one call, whose memory grows with them.


def needs_spelling(sentence: str) -> bool:
    return bool(re.search(r"\d", _KEPT.sub("", sentence)) or _ADDRESS.search(sentence))


def spelled(sentence: str, language: str) -> str:
    """Other languages keep their digits, which the model reads by itself."""
    if language not in _SIGNS:
        return sentence
    parts, spell = _KEPT.split(sentence), _chinese if language == "zh" else _english
    parts[::2] = [
        spell(_ADDRESS.sub(lambda found: _address(found[1], language), part)) for part in parts[::2]
    ]
    return "".join(parts)


def _address(address: str, language: str) -> str:
    """Nobody reads out the query of a link."""
    return re.split("[?#]", address)[0].rstrip("/").translate(str.maketrans(_SIGNS[language]))


def _chinese(text: str) -> str:
    text = _VERSION.sub(lambda found: "点".join(_words(each, "zh") for each in found[0].split(".")), text)
    for pattern, instead in _BEFORE_CHINESE:
        text = pattern.sub(instead, text)
    text = re.sub(f"{_GROUPED}(?!年)", lambda number: number[0].replace(",", ""), text)
    # Two of something is 两, but the second is 二.
    return re.sub("(?<=第)两|(?<=月)两(?=日)|(?<=点)两(?=分)", "二", _words(text, "zh"))


def _english(text: str) -> str:
    text = _PHONE.sub(_telephone, text)
    text = _DOTTED.sub(lambda version: version[0].replace(".", " point "), text)
    for pattern, instead in _BEFORE_ENGLISH:
        text = pattern.sub(instead, text)
    text = re.sub(r"(?<=\d)\u2013(?=\d)", " to ", _MONEY.sub(_money, text))
    text = _DECADE.sub(lambda decade: re.sub("y$", "ie", _words(decade[1], "en")) + "s", text)
    return _NEAR_DIGITS.sub(lambda found: _phrase(found[0]), text)


def _phrase(text: str) -> str:
    """Where wetext has no reading for the whole, it gets single words, and then bare numbers."""
    words = _words(text, "en")
    for piece in (r"\S+", r"\d+"):
        words = re.sub(piece, lambda found: _words(found[0], "en"), words)
    words = re.sub(r"(?<=teen) zero\b", " oh", words) if re.search(r"\b1\d0\d\b", text) else words
    return (
        words
        if "thousand" in text
        else _THOUSAND.sub(lambda each: each[0] if each[1] else "one thousand", words)
    )


def _telephone(found: re.Match[str]) -> str:
    groups = (" ".join(_words(digit, "en") for digit in group) for group in re.findall(r"\d+", found[0]))
    return "plus " * found[0].startswith("+") + ", ".join(groups)


def _money(found: re.Match[str]) -> str:
    unit, coin, coins = _COINS[found["sign"]]
    scale = _SCALES[found["short"][0].lower()] if found["short"] else found["scale"]
    whole, _, fraction = found["amount"].partition(".")
    if scale or found["least"] or len(fraction) not in (0, 2):
        amounts = " to ".join(_amount(each) for each in found.group("least", "amount") if each)
        said = " ".join(filter(None, (amounts, scale, f"{unit}s")))
    else:
        cents = int(fraction or 0)
        parts = [f"{_amount(whole)} {unit}{'s' * (whole != '1')}"] * (whole != "0" or not cents)
        said = " and ".join(parts + [f"{_amount(str(cents))} {coins if cents > 1 else coin}"] * (cents > 0))
    before, after = found.string[: found.start()][-1:], found.string[found.end() :][:1]
    return " " * before.isalnum() + said + (" per " if found["per"] else " " * after.isalnum())


def _amount(number: str) -> str:
    """With a comma, four digits are not taken for a year."""
    return _phrase(re.sub(r"^(\d)(\d{3})\b", r"\1,\2", number))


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
