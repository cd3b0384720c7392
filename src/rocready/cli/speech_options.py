"""The options that `speak` and `serve` share."""

from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[
    Path | None,
    typer.Option(
        "--model",
        metavar="FOLDER",
        envvar="ROCREADY_SPEECH_MODEL",
        help="A CosyVoice 3 folder. Default: the official model, downloaded once (4.4 GB).",
    ),
]
Hub = Annotated[str, typer.Option("--hub", metavar="HUB", help="Download from huggingface or modelscope.")]
Offline = Annotated[bool, typer.Option("--offline", help="Never download a model.")]
NoVerify = Annotated[bool, typer.Option("--no-verify", help="Do not check the SHA-256 of --model's files.")]
Device = Annotated[
    str | None,
    typer.Option(
        "--device", metavar="NAME", help="cpu, cuda or cuda:N. Default: the best GPU, else the CPU."
    ),
]
Precision = Annotated[str, typer.Option("--precision", metavar="NAME", help="fp32, fp16 or bf16.")]
Batch = Annotated[
    int, typer.Option("--batch", metavar="N", help="The most segments that are spoken together.")
]
MemoryFraction = Annotated[
    float | None,
    typer.Option(
        "--memory-fraction", metavar="SHARE", help="Use at most this share of GPU memory, such as 0.8."
    ),
]
NoGraphs = Annotated[
    bool, typer.Option("--no-graphs", help="Launch each kernel singly, instead of replaying recorded graphs.")
]
