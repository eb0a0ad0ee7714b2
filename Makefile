COMMA = ,
PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= test$(if $(filter lint,$(MAKECMDGOALS)),$(COMMA)lint)
BIN = $(VENV)/bin
DEMO = --db demo.duckdb

.PHONY: demo example test lint setup

demo: setup
	$(BIN)/sqlrec load data/recipes.csv --as items $(DEMO)
	$(BIN)/sqlrec load data/follows.csv --as follows $(DEMO)
	$(BIN)/sqlrec build data/events.csv $(DEMO)
	$(BIN)/sqlrec recommend --user u1 $(DEMO)

# The worked example, which a test holds to what `compile` writes.
example: setup
	$(BIN)/sqlrec compile --dialect duckdb --model item-knn > docs/item-knn.sql

test: setup
	$(BIN)/pytest -q -n auto --dist loadgroup $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs again only when pyproject.toml or the extras have changed.
setup:
	@if ! [ "$(VENV)/installed-$(EXTRAS)" -nt pyproject.toml ]; then \
		echo "Installing into $(VENV)"; \
		$(PYTHON) -m venv $(VENV) && $(BIN)/pip install -q -e ".[$(EXTRAS)]" && touch "$(VENV)/installed-$(EXTRAS)"; \
	fi
