"""The precision that some settings ask for, if speech and their device have it."""

from rocready.errors import InputError
from rocready.speech.model.interface import PRECISIONS, Settings
from rocready.tuning.models.precisions import Precision, choose_precision, precision_named


def precision_for(settings: Settings) -> Precision:
    try:
        name = precision_named(settings.precision)
    except InputError:
        name = ""
    if name not in PRECISIONS:
        raise InputError(f"unknown precision {settings.precision[:40]!r}: give {', '.join(PRECISIONS)}")
    return choose_precision(settings.device, name)
