"""Check everything that can be checked without the model, and then serve."""

import asyncio
import dataclasses
import math

from rocready.errors import InputError
from rocready.process import usable_cores
from rocready.report import SILENT, Progress, Result
from rocready.speech.folders import model_folder
from rocready.speech.server.access import limit_backlog, listen
from rocready.speech.server.casting import cast
from rocready.speech.server.messages import Start
from rocready.speech.server.options import Options
from rocready.speech.starting import check_settings, prepare, require_packages


def serve(options: Options, progress: Progress = SILENT) -> Result:
    """Returns after SIGINT or SIGTERM, or with an error finding when the last worker is lost.

    Call it from the main thread. Raises InputError if the server cannot start.
    """
    if options.queue < 0:
        raise InputError(f"the queue holds 0 requests or more, not {options.queue}")
    if not 0 < options.timeout < math.inf:
        raise InputError(f"the timeout is a number of seconds above 0, not {options.timeout:g}")
    require_packages("starlette", "uvicorn")
    from rocready.speech.server.running import run

    with listen(options.host, options.port, options.key) as listener:
        limit_backlog(listener, 2 * options.timeout)
        voices = cast(options.voices, options.transcripts, progress)
        for finding in prepare():  # The workers inherit the variables that it sets.
            progress.finding(finding)
        devices, model = _devices(options), options.model
        if devices == ("cpu",) and not options.devices:
            progress.notice(
                "PyTorch sees no GPU, so this runs slowly on the CPU. `rocready doctor` says why."
            )
        folder = model_folder(
            model.folder, hub=model.hub, offline=model.offline, verify=model.verify, progress=progress
        )
        start = Start(folder.absolute(), model.settings, voices, max(1, usable_cores() // len(devices)))
        return asyncio.run(run(listener, start, dataclasses.replace(options, devices=devices), progress))


def _devices(options: Options) -> tuple[str, ...]:
    """An integrated GPU would slow down the requests that it got, so it is not used beside another."""
    for name in options.devices or (None,):
        check_settings(dataclasses.replace(options.model.settings, device=name))
    from rocready.tuning.models.devices import describe_device, pick_device
    from rocready.tuning.models.pytorch import torch

    if options.devices:
        return tuple(str(pick_device(name)) for name in options.devices)
    gpus = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    return tuple(f"cuda:{at}" for at in gpus if not describe_device(at).integrated) or (str(pick_device()),)
