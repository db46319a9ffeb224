PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test base small bench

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

small: .venv/installed
	$(BIN)/python -m experiments.small
	$(BIN)/python -m experiments.base.figures small

bench: .venv/installed
	$(BIN)/python -m benchmarks.inference
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.training

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0 --editable ".[test]"
	touch $@
