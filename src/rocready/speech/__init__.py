"""Speech with CosyVoice 3. It needs the `speech` extra and PyTorch, which nothing imports before it must."""
