"""What the language model reads for a request."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from rocready.errors import InputError
from rocready.speech.model.interface import MOST_PROMPT_TOKENS, MOST_TEXT_TOKENS, Request
from rocready.speech.model.tags import ADDED, END_OF_PROMPT, SYSTEM, without_controls
from rocready.tuning.models.timing import first_line

Encode = Callable[[str], list[int]]
_LONGEST_TOKEN = 128  # Characters.


class Prompt(NamedTuple):
    text: list[int]
    speech: list[int]
    to_speak: int
    """How many of the text's tokens are to be spoken."""


def tokenizer(folder: Path) -> Encode:
    """Any thread may call it."""
    from transformers import AutoTokenizer

    try:
        # Unless told, some releases take a local Qwen for a Mistral, and urge a change that would be wrong.
        found = AutoTokenizer.from_pretrained(
            folder, local_files_only=True, trust_remote_code=False, fix_mistral_regex=False
        )
        found.add_special_tokens({"eos_token": "<|endoftext|>", "additional_special_tokens": list(ADDED)})
    except Exception as error:  # The library raises plain exceptions for a damaged vocabulary.
        raise InputError(f"cannot load the tokenizer in {folder}: {first_line(error)}") from error
    if not found.encode("a", add_special_tokens=False):
        raise InputError(f"the tokenizer in {folder} has no vocabulary")
    lock = threading.Lock()

    def encode(text: str) -> list[int]:
        with lock:
            return list(found.backend_tokenizer.encode(text, add_special_tokens=False).ids)

    return encode


def bare(text: str) -> str:
    """What is tokenized. The tokenizer raises for half of a surrogate pair."""
    return without_controls(text.encode("utf-8", "ignore").decode()).strip()


def prompt_for(request: Request, encode: Encode) -> Prompt:
    def within(name: str, text: str, most: int) -> str:
        if len(text) > most * _LONGEST_TOKEN or len(encode(text := bare(text))) > most:
            raise InputError(f"the {name} is longer than the limit of {most} tokens")
        return text

    spoken = encode(within("text", request.text, MOST_TEXT_TOKENS))
    if not spoken:
        raise InputError("there is no text to speak")
    if instruction := within("instruction", request.instruction or "", MOST_PROMPT_TOKENS):
        return Prompt(encode(f"{SYSTEM} {instruction}{END_OF_PROMPT}") + spoken, [], len(spoken))
    transcript = within("transcript", request.transcript or "", MOST_PROMPT_TOKENS)
    heard = request.reference.tokens.tolist() if transcript else []
    return Prompt(encode(f"{SYSTEM}{END_OF_PROMPT}{transcript}") + spoken, heard, len(spoken))
