PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test base

demo: .venv/installed
	$(BIN)/cisan extract examples/incident-report.txt

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

base: .venv/installed
	$(BIN)/python -m experiments.base
	$(BIN)/python -m experiments.base.figures

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0 --editable ".[test]"
	touch $@
