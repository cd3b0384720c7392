"""Read the recording of a voice, from any usual audio or video file."""

import os
from typing import IO

import numpy as np
from numpy.typing import NDArray

from rocready.errors import InputError
from rocready.home import expanded
from rocready.speech.model.interface import LONGEST_RECORDING, SHORTEST_RECORDING

# Not playlists, which would make FFmpeg open other files and addresses.
_CONTAINERS = "wav,w64,aiff,au,caf,flac,mp3,aac,ogg,mov,matroska,asf,amr"
_RATES = range(4_000, 384_001)
_QUIETEST = 1e-3  # The peak, 60 dB below full scale.
_MOST_DAMAGED = 20  # Packets.
_PADDING = 0.25  # Seconds that a lossy codec may add.


def read_recording(path: str | os.PathLike[str]) -> tuple[NDArray[np.float32], int]:
    """Mono samples and their rate. Raises InputError unless a voice can be cloned from them."""
    import av

    file = expanded(path)
    try:
        with file.open("rb") as stream:
            channels, rate = _decode(stream)
    except (av.FFmpegError, ValueError):
        channels, rate = np.empty((1, 0), np.float32), 0
    except OSError as error:
        raise InputError(f"cannot read the recording {file}: {error.strerror}") from error
    if rate not in _RATES or not np.isfinite(channels).all():
        raise InputError(f"cannot read {file} as audio: give a WAV, MP3, FLAC, M4A or Ogg file")
    seconds = channels.shape[1] / rate
    if seconds > LONGEST_RECORDING + _PADDING:
        raise InputError(
            f"the recording {file} is too long: the limit is {LONGEST_RECORDING:g} seconds, so cut it down"
        )
    if seconds < SHORTEST_RECORDING:
        raise InputError(
            f"the recording {file} is too short: it lasts {seconds:.2f} seconds, "
            f"and at least {SHORTEST_RECORDING:g} are needed"
        )
    samples = _mono(channels[:, : int(LONGEST_RECORDING * rate)].astype(np.float64))
    if np.ptp(samples) / 2 < _QUIETEST:
        raise InputError(f"the recording {file} is silent")
    return (samples / max(1.0, np.abs(samples).max())).astype(np.float32), rate


def _decode(stream: IO[bytes]) -> tuple[NDArray[np.float32], int]:
    """One row for each channel. It stops just past the limit, however long the file is."""
    import av

    blocks, count, damaged = [], 0, 0
    converters: dict[tuple[str, str, int], av.AudioResampler] = {}
    with av.open(
        stream, "r", options={"format_whitelist": _CONTAINERS}, metadata_errors="ignore"
    ) as container:
        if not container.streams.audio:
            raise ValueError("no audio")
        first = None
        for packet in container.demux(audio=0):
            try:
                frames = packet.decode()
            except av.InvalidDataError:  # A tag, padding or a cut, which players pass over too.
                frames, damaged = [], damaged + 1
            for frame in frames:
                first = first or frame
                kind = frame.format.name, frame.layout.name, frame.sample_rate  # Joined files differ in it.
                if kind not in converters:
                    converters[kind] = av.AudioResampler("flt", rate=first.sample_rate)
                for converted in converters[kind].resample(frame):
                    blocks.append(converted.to_ndarray().reshape(converted.samples, -1))
                    count += converted.samples
            if damaged > _MOST_DAMAGED or (
                first
                and (
                    first.sample_rate not in _RATES
                    or count > (LONGEST_RECORDING + _PADDING) * first.sample_rate
                )
            ):
                break
    if first is None or damaged > min(_MOST_DAMAGED, len(blocks) // 4):
        raise ValueError("no audio, or too much damage")
    if len({block.shape[1] for block in blocks}) > 1:
        blocks = [block.mean(axis=1, keepdims=True) for block in blocks]
    return np.concatenate(blocks).T, first.sample_rate


def _mono(channels: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean, unless the channels cancel, as they do when one is wired the wrong way round."""
    mean: NDArray[np.float64] = channels.mean(axis=0)
    loudest: NDArray[np.float64] = channels[channels.std(axis=1).argmax()]
    return mean if mean.std() >= loudest.std() / 10 else loudest
