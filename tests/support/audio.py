"""Decode what the speech commands encode."""

import io

import av
import numpy as np

CONTAINERS = {"opus": "ogg"}


def decode(data: bytes, format: str, rate: int = 24000) -> np.ndarray:
    if format == "pcm":
        return np.frombuffer(data, "<i2") / np.float32(32768)
    resampler = av.AudioResampler("flt", "mono", rate)
    with av.open(io.BytesIO(data), format=CONTAINERS.get(format, format)) as container:
        frames = [out for frame in [*container.decode(audio=0), None] for out in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])
