"""What `bench speech` reports. Saved, it is a run that `bench compare` reads."""

from rocready.tuning.bench.results import Benchmark, Measurement


class SpeechMeasurement(Measurement, kw_only=True):
    """Its value is the real-time factor: a batch's time over the length of all its audio."""

    batch: int
    latency_seconds: float
    """From the start of a batch to the end of a request's audio, without streaming."""
    first_audio_seconds: float
    """From the start of a batch to a request's first chunk, with streaming."""


class SpeechBenchmark(Benchmark, kw_only=True):
    results: list[SpeechMeasurement]  # type: ignore[assignment]
