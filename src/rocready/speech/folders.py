"""Find the model's folder, downloading it if none is given, and check it before it is loaded."""

from pathlib import Path

from rocready.errors import InputError
from rocready.home import cache_dir, expanded
from rocready.journal.model import digest
from rocready.report import SILENT, Progress
from rocready.speech import checksums, hubs, release
from rocready.tuning.models.weights import refuse_pointer

SUMS = "SHA256SUMS"
_CONFIG = "cosyvoice3.yaml"
_OLDER = {"cosyvoice2.yaml": 2, "cosyvoice.yaml": 1}
_ANALYSERS = ("campplus.onnx", "speech_tokenizer_v3.onnx")


def model_folder(
    given: Path | None = None,
    *,
    hub: str = "huggingface",
    offline: bool = False,
    verify: bool = True,
    progress: Progress = SILENT,
) -> Path:
    """A folder that is ready to load. `verify=False` skips the checksums of a given one only."""
    if hub not in hubs.HUBS:
        raise InputError(f"unknown hub {hub[:40]!r}: give {' or '.join(hubs.HUBS)}")
    official = release.official()
    if given is None:
        name = f"{official.repository.rpartition('/')[2]}-{official.revisions['huggingface'][:12]}"
        folder = cache_dir() / "speech" / name
        hubs.complete(folder, official, hub=hub, offline=offline, progress=progress)
        return folder
    folder = expanded(given)
    _check_layout(folder, official)
    if verify:
        _check_content(folder, official, progress)
    return folder


def analyser_of(folder: Path) -> str:
    """The same for models that make the same `Reference` of a recording, as a fine-tune and its base do."""
    return digest("".join(checksums.checksum_of(folder / name) for name in _ANALYSERS).encode())


def _check_layout(folder: Path, official: release.Release) -> None:
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise InputError(
            f"the model folder {folder} {problem}: without --model, the official one is downloaded"
        )
    for name, version in _OLDER.items():
        if (folder / name).exists() and not (folder / _CONFIG).exists():
            raise InputError(
                f"{folder} holds CosyVoice version {version}, and only version 3 is supported: "
                "without --model, that is downloaded"
            )
    missing = [name for name in official.files if not (folder / name).is_file()]
    if len(missing) == len(official.files):
        raise InputError(f"{folder} is not a CosyVoice 3 model folder: it has no {_CONFIG}")
    if missing:
        raise InputError(f"the model folder {folder} is missing {', '.join(missing)}")
    for name in official.files:
        refuse_pointer(folder / name)


def _check_content(folder: Path, official: release.Release, progress: Progress) -> None:
    """A file that the folder's own list leaves out must be the official one."""
    own = checksums.read_sums(folder / SUMS) if (folder / SUMS).exists() else {}
    for done, (name, file) in enumerate(official.files.items(), 1):
        try:
            checksums.verify(folder / name, own.get(name, file.sha256))
        except InputError as error:
            advice = (
                f"That checksum is from the folder's {SUMS}"
                if name in own
                else f"For a fine-tuned model, list it in a {SUMS} file in the folder"
            )
            raise InputError(f"{error}. {advice}; --no-verify skips the check") from error
        progress.step("Checking the model", done, len(official.files))
