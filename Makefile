# Needs only Python 3.11 to 3.14 and make. Each target first sets up what it needs in $(VENV).

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint bench lock

demo: $(VENV)/.has-rankwire
	$(BIN)/rankwire up --demo $(ARGS)

test: $(VENV)/.has-dev
	$(BIN)/python -m pytest -n 3 $(ARGS)

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.has-dev $(VENV)/.has-bench
	$(BIN)/python -m benchmarks $(ARGS)

# Pins one set of versions for every supported Python. ARGS=--upgrade moves them to the newest.
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
lock: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(LOCK) --all-extras pyproject.toml -o constraints.txt $(ARGS)
	$(LOCK) benchmarks/peers/quix.in -o benchmarks/peers/quix.txt $(ARGS)

# The check comes first, so that a wrong Python leaves no $(VENV) behind.
$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))' || { \
		echo "Rankwire needs Python 3.11 to 3.14, and $(PYTHON) is $$($(PYTHON) -V 2>&1)." \
			"Name another, as in: make PYTHON=python3.13" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-rankwire: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[$*]'
	touch $@
