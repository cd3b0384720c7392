"""OpenAI's speech route over HTTP, with a worker process for each GPU. `serving.serve` runs it."""
