# Each target sets up what it needs: a virtual environment here, and a HIP compiler in rocready's cache.
PYTHON ?= python3
VENV   ?= .venv
BIN    := $(VENV)/bin

# Last, so that the tests use the machine's CMake where there is one.
export PATH := $(PATH):$(abspath $(BIN))

demo: $(VENV)/.has-base
	rm -rf build/demo
	$(BIN)/rocready port examples/primes -o build/demo --arch gfx942,gfx1100 \
	  --run ./primes --expect examples/primes/expected.txt

test: test-speech
	$(BIN)/rocready toolchain
	$(BIN)/pytest -q -n auto --dist loadgroup --ignore tests/speech

# Also runs the examples in the docs that compile something.
test-docs: $(VENV)/.has-dev
	ROCREADY_TEST_ALL_DOCS=1 $(BIN)/pytest -q -n auto tests/test_docs.py

test-speech: $(VENV)/.has-dev $(VENV)/.has-torch $(VENV)/.has-speech $(VENV)/.has-speech-dev
	$(BIN)/pytest -q -n auto --dist loadgroup tests/speech

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Adds PyTorch and the model libraries, without which the tests of extensions and of bench are skipped.
torch: $(VENV)/.has-bench
$(VENV)/.has-bench: $(VENV)/.has-torch

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.$(if $(filter-out base,$*),[$*])'
	touch $@

# Debian and Ubuntu ship venv without its pip unless python3-venv is installed.
$(BIN)/pip:
	$(PYTHON) -m venv $(VENV) || { $(PYTHON) -m venv --without-pip $(VENV) && $(PYTHON) -m pip --python $(BIN)/python install pip; }

.PHONY: demo test test-docs test-speech lint torch
