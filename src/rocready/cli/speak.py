"""`rocready speak`: text to speech in a cloned voice, with CosyVoice 3."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, TYPE_CHECKING, Annotated, NoReturn

import typer

from rocready.cli import speech_options as shared
from rocready.cli.common import Json, finish, next_line
from rocready.errors import InputError

if TYPE_CHECKING:
    from rocready.speech.self_test import SelfTest
    from rocready.speech.speaking import Spoken

_STDOUT = ("-", "/dev/stdout")
_USUAL_BATCH = 8
_SEGMENT = 300  # About as many characters of English.


def speak(
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="What to say. - reads stdin.")] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="The audio file; - is stdout. With --lines, a folder."
        ),
    ] = None,
    voice: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|NAME", help="A recording of up to 30 seconds, or a saved voice. Default: a sample."
        ),
    ] = None,
    transcript: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What is said in the recording.")
    ] = None,
    instruction: Annotated[
        str | None, typer.Option(metavar="TEXT", help="How to say it: a mood, a pace or a dialect.")
    ] = None,
    file: Annotated[
        str | None, typer.Option("--file", "-f", metavar="FILE", help="Read the text here.")
    ] = None,
    lines: Annotated[
        str | None, typer.Option(metavar="FILE", help="Speak each line into its own file.")
    ] = None,
    speed: Annotated[float, typer.Option(metavar="FACTOR", help="From 0.25 to 4.")] = 1.0,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Repeat a result. Default: a new one.")
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="For reading numbers: zh, en, de... Default: detected.")
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="wav, flac, mp3, opus, aac or pcm. Default: by the name."),
    ] = None,
    stream: Annotated[bool, typer.Option("--stream", help="Send audio to a pipe as it is made.")] = False,
    save_voice: Annotated[
        str | None, typer.Option(metavar="NAME", help="Keep --voice under this name.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Save over a voice of the same name.")] = False,
    list_voices: Annotated[bool, typer.Option("--list-voices", help="List the saved voices.")] = False,
    forget_voice: Annotated[str | None, typer.Option(metavar="NAME", help="Delete a saved voice.")] = None,
    self_test: Annotated[
        bool, typer.Option("--self-test", help="Speak a sentence and have Whisper read it back.")
    ] = False,
    whisper: Annotated[
        str | None, typer.Option(metavar="NAME|FOLDER", help="For --self-test. Default: openai/whisper-tiny.")
    ] = None,
    model: shared.Model = None,
    hub: shared.Hub = "huggingface",
    offline: shared.Offline = False,
    no_verify: shared.NoVerify = False,
    device: shared.Device = None,
    precision: shared.Precision = "fp32",
    batch: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most segments that are spoken together. Default: up to 8."),
    ] = None,
    memory_fraction: shared.MemoryFraction = None,
    no_graphs: shared.NoGraphs = False,
    as_json: Json = False,
) -> None:
    """Speak text in the voice of a recording, with CosyVoice 3."""
    sources = {"TEXT": text, "--file": file, "--lines": lines, "--self-test": self_test}
    managing = {"--list-voices": list_voices, "--forget-voice": forget_voice}
    _only_one(sources | managing)
    _only_one(managing | {"--self-test": self_test, "--save-voice": save_voice})
    if whisper is not None and not self_test:
        raise InputError("--whisper goes with --self-test")
    if list_voices or forget_voice is not None:
        _manage_voices(forget_voice, as_json)

    from rocready.report.terminal import TerminalProgress
    from rocready.speech import scripts, speaking
    from rocready.speech.model.interface import Settings
    from rocready.speech.speaker import Model, Style

    only_saving = save_voice is not None and output is None and not _given(sources)
    texts: dict[int, str] = {}
    if not (self_test or only_saving):
        _check_output(output, as_json, to_folder=lines is not None)
        texts = scripts.read_lines(lines) if lines is not None else {1: _text(text, file)}
        if (
            file not in (None, "-")
            and output
            and os.path.isfile(output)
            and os.path.samefile(str(file), output)
        ):
            raise InputError(f"{output} is also the text, and would be overwritten: name another file")
    elif output in _STDOUT:
        raise InputError("--self-test keeps its audio only in a file")
    batch = _batch_for(texts.values(), stream) if batch is None else batch
    which = Model(
        model, Settings(device, precision, batch, memory_fraction, not no_graphs), hub, offline, not no_verify
    )
    seed = (0 if self_test else Style().seed) if seed is None else seed
    style = Style(instruction, speed, seed, language, stream)
    who = speaking.Who(voice, transcript, save_voice, replace)
    result: Spoken | SelfTest
    with TerminalProgress() as progress:
        if self_test:
            from rocready.speech import self_test as checking
            from rocready.speech.reading_back import WHISPER

            result = checking.self_test(
                which,
                voice=voice,
                transcript=transcript,
                style=style,
                whisper=whisper or WHISPER,
                output=output,
                format=format,
                progress=progress,
            )
        elif output is None:
            result = speaking.learn_voice(who, which, progress=progress)
        elif lines is not None:
            result = speaking.speak_lines(texts, output, who, style, which, format=format, progress=progress)
        else:
            target: str | IO[bytes] = sys.stdout.buffer if output in _STDOUT else output
            result = speaking.speak(texts[1], target, who, style, which, format=format, progress=progress)
    summary = _spoken(result, output) if isinstance(result, speaking.Spoken) else _tested(result)
    given = ("--model", model) if model else ()
    finish(result, [*summary, *_next(result, given)], as_json=as_json, stderr=output in _STDOUT)


def _next(result: "Spoken | SelfTest", model: tuple[str | os.PathLike[str], ...]) -> Iterator[str]:
    from rocready.speech.speaking import Spoken

    if not result.ok:
        yield next_line("doctor")
    elif not isinstance(result, Spoken):
        yield next_line("speak", "Hello.", "-o", "hello.wav", *model, why="--voice FILE clones a recording")
    elif result.files:
        yield next_line("serve", *model, why="keeps the model loaded")
    else:
        yield next_line("speak", "Hello.", "--voice", result.voice, "-o", "hello.wav", *model)


def _given(options: Mapping[str, object]) -> list[str]:
    return [name for name, value in options.items() if value is not None and value is not False]


def _only_one(options: Mapping[str, object]) -> None:
    if len(given := _given(options)) > 1:
        raise InputError(f"give only one of {' and '.join(given)}")


def _check_output(output: str | None, as_json: bool, *, to_folder: bool) -> None:
    if to_folder and (not output or output in _STDOUT):
        raise InputError("--lines needs a folder for the audio: give it with -o")
    if not output:
        raise InputError('name the audio file with -o, as in: rocready speak "Hello." -o hello.wav')
    if output in _STDOUT and as_json:
        raise InputError("--json and the audio cannot share stdout: give -o a file")
    if output in _STDOUT and sys.stdout.isatty():
        raise InputError("stdout is a terminal: pipe the audio to a player, or give -o a file")


def _text(text: str | None, file: str | None) -> str:
    from rocready.speech.scripts import read_text

    if text is None and file is None and (not sys.stdin or sys.stdin.isatty()):
        raise InputError("give the text to speak, or --file or --lines")
    return read_text("-" if file is None else file) if text is None or text == "-" else text


def _batch_for(texts: Iterable[str], stream: bool) -> int:
    """No more rows than there is work for, since each takes memory. A stream's first audio waits for none."""
    segments = sum(1 + len(text.encode(errors="replace")) // _SEGMENT for text in texts)
    return 1 if stream else max(1, min(_USUAL_BATCH, segments))


def _manage_voices(forget: str | None, as_json: bool) -> NoReturn:
    from rocready.report.terminal import aligned
    from rocready.speech import voices

    if forget is not None:
        voices.forget_voice(forget)
    result = voices.describe_voices()
    rows = [
        [each.name, f"{each.seconds:.1f} s", each.transcript or "(no transcript)"] for each in result.voices
    ]
    summary = list(aligned(rows)) or ["No voice is saved. --voice FILE --save-voice NAME saves one."]
    finish(result, summary if forget is None else [f"Forgot the voice {forget}."], as_json=as_json)


def _spoken(result: "Spoken", output: str | None) -> Iterator[str]:
    if result.saved:
        yield f"Saved the voice: use it with --voice {result.voice}"
    if result.files:
        where = result.files[0].path if len(result.files) == 1 else f"{len(result.files)} files in {output}"
        seconds = sum(each.seconds for each in result.files)
        yield (
            f"Wrote {'stdout' if where == '-' else where}: {seconds:.1f} s of speech in "
            f"{result.elapsed_seconds:.1f} s on {result.device}, with --seed {result.seed}."
        )


def _tested(result: "SelfTest") -> Iterator[str]:
    yield f"Said:  {result.said}"
    if result.heard is not None:
        yield f"Heard: {result.heard}"
    verdict = "Passed" if result.passed else "Failed"
    yield f"{verdict} on {result.device}: {result.likeness:.0%} of the words agree."
