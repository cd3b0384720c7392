"""Inference for CosyVoice 3: text and a reference recording in, audio out."""

from pathlib import Path

from rocready.speech.model.interface import Engine, Settings


def load(folder: Path, settings: Settings | None = None) -> Engine:
    """Loads an official model folder. PyTorch is first imported here, so set its variables before."""
    from rocready.speech.model.engine import SpeechEngine

    return SpeechEngine.load(folder, settings or Settings())
