"""`bench speech`. `running.bench_speech` is its function, and `results` has its types."""
