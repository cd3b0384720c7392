"""Turn mono samples into the bytes of an audio format, as a stream or as a complete file."""

import contextlib
import io
import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from rocready.errors import InputError

MEDIA_TYPES = {
    "wav": "audio/wav",
    "flac": "audio/flac",
    "mp3": "audio/mpeg",
    "opus": "audio/ogg",
    "aac": "audio/aac",
    "pcm": "audio/pcm",
}
FORMATS = tuple(MEDIA_TYPES)
"""`pcm` is 16-bit little-endian samples with no header."""

_UNKNOWN_SIZE = 0xFFFFFFFF  # In a WAV header, readers take this as "to the end of the data".


@dataclass(frozen=True)
class _Codec:
    container: str
    name: str
    bits_per_second: int = 0
    options: dict[str, str] = field(default_factory=dict)


_CODECS = {
    "flac": _Codec("flac", "flac", options={"metadata_header_padding": "0"}),
    "mp3": _Codec("mp3", "libmp3lame", 96_000, {"id3v2_version": "0"}),
    # By default an Ogg page is held back until it has a second of audio.
    "opus": _Codec("ogg", "libopus", 64_000, {"page_duration": "100000"}),
    "aac": _Codec("adts", "aac", 64_000),
}


class Encoder:
    """Encodes a stream whose length is not known yet, so its header gives none.

    The pieces that `write` and then `close` return, joined, are the stream. A piece may be empty.
    """

    def __init__(self, format: str, rate: int) -> None:
        self._pipe = _Pipe()
        self._writer = _writer(self._pipe, format, rate)

    def write(self, samples: NDArray[np.float32]) -> bytes:
        self._writer.write(_integers(samples))
        return self._pipe.take()

    def close(self) -> bytes:
        """What the codec had held back. A second call returns nothing."""
        self._writer.close()
        return self._pipe.take()


def save(file: IO[bytes], chunks: Iterable[NDArray[np.float32]], format: str, rate: int) -> None:
    """Writes audio whose header gives its length into an empty file that can seek."""
    writer = _writer(file, format, rate)
    try:
        for samples in chunks:
            writer.write(_integers(samples))
    except BaseException:
        with contextlib.suppress(Exception):  # On a full disk this fails too, and says less.
            writer.close()
        raise
    writer.close()
    file.seek(0, io.SEEK_END)


def _integers(samples: NDArray[np.float32]) -> NDArray[np.int16]:
    return np.asarray(np.rint(samples * 32768.0).clip(-32768, 32767), dtype="<i2")


class _Pipe(io.RawIOBase):
    """A file that cannot seek, which tells a writer not to come back to its header."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        data, self._pieces = b"".join(self._pieces), []
        return data


class _Plain:
    def __init__(self, file: IO[bytes] | _Pipe, rate: int, *, header: bool) -> None:
        self._file, self._rate, self._header = file, rate, header
        self._size = 0
        if header:
            self._write_header(_UNKNOWN_SIZE)

    def write(self, samples: NDArray[np.int16]) -> None:
        self._size += self._file.write(samples.tobytes())

    def close(self) -> None:
        if self._header and self._file.seekable():
            self._file.seek(0)
            self._write_header(self._size)

    def _write_header(self, size: int) -> None:
        self._file.write(
            struct.pack("<4sI4s", b"RIFF", min(size + 36, _UNKNOWN_SIZE), b"WAVE")
            + struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, self._rate, 2 * self._rate, 2, 16)
            + struct.pack("<4sI", b"data", min(size, _UNKNOWN_SIZE))
        )


class _Compressed:
    def __init__(self, file: IO[bytes] | _Pipe, rate: int, codec: _Codec) -> None:
        import av

        rates = av.Codec(codec.name, "w").audio_rates or [rate]
        # Without bitexact, Ogg gives each stream a random number, and a seed would not fix the bytes.
        options = {"fflags": "+bitexact", "flush_packets": "1", **codec.options}
        self._container = av.open(file, "w", format=codec.container, container_options=options)
        self._stream = self._container.add_stream(
            codec.name, rate=min((known for known in rates if known >= rate), default=max(rates))
        )
        self._stream.layout = "mono"
        self._stream.bit_rate = codec.bits_per_second
        self._container.start_encoding()
        self._rate, self._position, self._closed = rate, 0, False

    def write(self, samples: NDArray[np.int16]) -> None:
        import av

        if len(samples):
            frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
            frame.sample_rate = self._rate
            frame.time_base = Fraction(1, self._rate)
            frame.pts = self._position
            self._position += len(samples)
            self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._container.mux(self._stream.encode(None))
            self._container.close()


def _writer(file: IO[bytes] | _Pipe, format: str, rate: int) -> _Plain | _Compressed:
    if format not in FORMATS:
        raise InputError(f"{format!r} is not an audio format: use one of {', '.join(FORMATS)}")
    if format in _CODECS:
        return _Compressed(file, rate, _CODECS[format])
    return _Plain(file, rate, header=format == "wav")
