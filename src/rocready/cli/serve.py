"""`rocready serve`."""

from pathlib import Path
from typing import Annotated

import typer

from rocready.cli import speech_options as shared
from rocready.cli.common import finish, names


def serve(
    voice: Annotated[
        list[str] | None,
        typer.Option(
            "--voice",
            metavar="VOICE",
            help="A recording as FILE or NAME=FILE, or a saved voice. Repeatable; the first is the default.",
        ),
    ] = None,
    transcript: Annotated[
        list[str] | None,
        typer.Option("--transcript", metavar="TEXT", help="What a recording says; one for each, in order."),
    ] = None,
    host: Annotated[
        str, typer.Option("--host", metavar="ADDRESS", help="Any but a loopback address needs a key.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option("--port", metavar="N", help="0 takes any free port.")] = 8000,
    api_key: Annotated[
        str | None,
        typer.Option(
            "--api-key",
            metavar="KEY",
            help="Clients must send it. Other users can see a flag, so prefer ROCREADY_API_KEY or a file.",
        ),
    ] = None,
    api_key_file: Annotated[
        Path | None, typer.Option("--api-key-file", metavar="FILE", help="Read the key from this file.")
    ] = None,
    queue: Annotated[
        int, typer.Option("--queue", metavar="N", help="Requests that may wait; more get status 429.")
    ] = 32,
    timeout: Annotated[
        float,
        typer.Option(
            "--timeout", metavar="SECONDS", help="Give up on a worker that hangs or a client that stalls."
        ),
    ] = 300,
    device: Annotated[
        list[str] | None,
        typer.Option(
            "--device",
            metavar="NAMES",
            help="A worker for each, as in cuda:0,cuda:1 or cpu. Default: each discrete GPU, else the best.",
        ),
    ] = None,
    precision: shared.Precision = "fp32",
    batch: shared.Batch = 8,
    memory_fraction: shared.MemoryFraction = None,
    no_graphs: shared.NoGraphs = False,
    model: shared.Model = None,
    hub: shared.Hub = "huggingface",
    offline: shared.Offline = False,
    no_verify: shared.NoVerify = False,
) -> None:
    """Serve CosyVoice 3 on OpenAI's speech route, /v1/audio/speech."""
    from rocready.report.terminal import TerminalProgress
    from rocready.speech.model.interface import Settings
    from rocready.speech.server import serving
    from rocready.speech.server.access import choose_key
    from rocready.speech.server.options import Options
    from rocready.speech.speaker import Model

    settings = Settings(None, precision, batch, memory_fraction, graphs=not no_graphs)
    options = Options(
        host=host,
        port=port,
        key=choose_key(api_key, api_key_file),
        voices=tuple(voice or ()),
        transcripts=tuple(transcript or ()),
        devices=tuple(names(device)),
        model=Model(model, settings, hub, offline, verify=not no_verify),
        queue=queue,
        timeout=timeout,
    )
    with TerminalProgress() as progress:
        result = serving.serve(options, progress)
    finish(result, [], as_json=False, stderr=True)
