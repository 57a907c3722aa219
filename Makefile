PYTHON ?= python3
# TORCH=cuda is for a machine that has no GPU but launches jobs on some, as a login node does.
TORCH ?= auto
BIN := .venv/bin

.PHONY: run test test-slow lint docs torch

run: .venv/installed
	$(BIN)/python launch.py -m experiment=quick

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist worksteal

test-slow: .venv/installed-dev
	$(BIN)/pytest -n auto --dist worksteal -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/mkdocs build

# If the Python that made .venv has gone, this link is dead, and .venv is made again.
$(BIN)/python:

# A build of torch that is asked for by name is installed even where .venv is up to date.
ASKED := $(if $(filter-out auto,$(TORCH)),torch)

.venv/installed: pyproject.toml constraints.txt $(BIN)/python $(ASKED)
	$(PYTHON) install.py --torch $(TORCH)
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt $(BIN)/python $(ASKED)
	$(PYTHON) install.py --torch $(TORCH) --dev
	touch $@ .venv/installed
