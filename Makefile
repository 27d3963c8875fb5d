PYTHON ?= python3
VENV ?= .venv
MARKS ?= slow
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
SOURCES := $(shell find ensemble tasks flows -type f -not -path '*/__pycache__/*')

.PHONY: install demo test test-slow lint docs pictures peers

install: $(VENV)/.linked

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) --editable '.[dev]' --config-settings editable_mode=strict
	touch $@

# The three source folders are one package through a tree of links, which must learn of new files.
# Rebuilding it also drops compiled kernels, whose cache does not notice a change in a file that they call.
$(VENV)/.linked: $(VENV)/.installed $(SOURCES)
	$(PIP) --no-deps --editable . --config-settings editable_mode=strict
	touch $@

demo: install
	$(BIN)/causal-ensemble discover examples/nhefs/data.csv --out run

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m 'not slow'

test-slow: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m '$(MARKS)'

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/mkdocs build --strict

# The worked studies save their own pictures.
pictures: install
	cd docs/studies && $(abspath $(BIN))/python -m doctest *.md

peers: install
	$(PIP) --editable '.[peers]' --config-settings editable_mode=strict
