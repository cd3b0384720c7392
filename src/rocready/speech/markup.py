"""Take out what is written only for the eye: Markdown, layout tags and emoji.

Most text is not Markdown, so this is narrower than a parser of it: 3*4*5, snake_case and indented lines stay.
"""

import re

_RULE = re.compile(r" *(?:(?:```|~~~)[\w+#-]* *|[-=*_|:][-=*_|: ]{2,})")
_QUOTED = re.compile(r"^ *(?:>+ |>+$)+")
_HEADING = re.compile(r" *#{1,6} +(.*)")
_BULLET = re.compile(r"^ *(?:[-*+] +(?:\[[ xX]\] )?|[•●▪◦] *|(?=\d{1,2}(?:[.)] |、)))")
_LINK = re.compile(r"!?\[([^\[\]\n]{0,200})\]\((?:https?:|mailto:|[./#]|[\w/-]{1,99}\.)[^\s()]{0,999}\)")
_STRESSED = re.compile(
    r"(?<![A-Za-z0-9*_])(\*{1,3}|_{1,2}|~~)(?![\s*_~])((?:.|\n(?!\n)){1,300}?)(?<![\s*_~])\1(?![A-Za-z0-9])"
)
_BLOCK_TAG = re.compile(r"</?(?:p|br|hr|div|li|ul|ol|h[1-6]|speak) ?/?>")
_INLINE_TAG = re.compile(r"</?(?:b|i|u|em|code|span)>|`+|(?<!\*)\*\*(?![\d* ])")
_PICTURE = (
    "[\U0001f000-\U0001faff\u2600-\u266c\u2670-\u2775\u2794-\u27bf\u2b00-\u2bff\u231a\u231b\u23e9-\u23fa]"
)
_JOINERS = "[\ufe0e\ufe0f\u20e3\U000e0020-\U000e007f]"
_EMOJI = re.compile(f" ?(?:{_PICTURE}{_JOINERS}*\u200d?)+")


def unmarked(text: str) -> str:
    """A heading, an item of a list and a row of a table each become a paragraph."""
    text = "\n".join(map(_line, text.expandtabs(1).splitlines()))
    text = _LINK.sub(r"\1", _BLOCK_TAG.sub("\n\n", text))
    for _ in range(2):  # Italics within bold.
        text = _STRESSED.sub(r"\2", text)
    return re.sub(_JOINERS, "", _EMOJI.sub(_gap, _INLINE_TAG.sub("", text)))


def _line(line: str) -> str:
    line = _QUOTED.sub("", line).strip()
    if _RULE.fullmatch(line):
        return ""
    if heading := _HEADING.fullmatch(line):
        return f"\n{heading[1]}\n"
    if line.startswith("|") and line.endswith("|"):
        return "\n" + ", ".join(filter(None, map(str.strip, line.split("|")))) + "\n"
    return _BULLET.sub("\n", line, count=1)


def _gap(emoji: re.Match[str]) -> str:
    return " " if emoji.string[emoji.end() : emoji.end() + 1].isalnum() else ""
