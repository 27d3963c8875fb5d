PYTHON ?= python3
VENV ?= .venv
PYTHON_3_13 ?= python3.13
MARKS ?= slow
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
QUICK_TESTS := pytest --numprocesses 2 --dist loadfile -m 'not slow'
SOURCES := $(shell find ensemble tasks flows -type f -not -path '*/__pycache__/*')

.PHONY: install demo test test-slow test-oldest test-3.13 lint docs pictures peers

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
	$(BIN)/$(QUICK_TESTS)

test-slow: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m '$(MARKS)'

# Each in an environment of its own. The first holds every dependency at the lower bound that pyproject.toml gives it.
test-oldest:
	$(PYTHON) -m venv $(VENV)-oldest
	sed -n '/^dependencies/,/^]/s/^ *"\([a-z0-9-]*\)[^>]*>=\([0-9.]*\).*/\1==\2/p' pyproject.toml > $(VENV)-oldest/bounds.txt
	$(VENV)-oldest/bin/python -m pip install --quiet uv  # pip searches slowly among old releases
	$(VENV)-oldest/bin/python -m uv pip install --quiet --constraint $(VENV)-oldest/bounds.txt --reinstall-package causal-ensemble '.[test]'
	$(VENV)-oldest/bin/$(QUICK_TESTS)

test-3.13:
	$(PYTHON_3_13) -m venv --system-site-packages $(VENV)-3.13
	$(VENV)-3.13/bin/python -m pip install --quiet --constraint constraints.txt '.[test]'
	$(VENV)-3.13/bin/$(QUICK_TESTS)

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
