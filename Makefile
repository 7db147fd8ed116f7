# The system's Python first, if it can make a venv: one that pyenv built is unoptimised, and runs the tests far slower.
PYTHON ?= $(shell /usr/bin/python3.11 -c 'import ensurepip' 2>/dev/null && echo /usr/bin/python3.11 \
	|| command -v python3.11 || command -v python3)
PORT ?= 8000
BIN := .venv/bin
# The tests start many processes, and each would compile Django afresh.
unexport PYTHONDONTWRITEBYTECODE
# Whole files, in the order that tests/conftest.py gives them: the slow ones first.
PARALLEL := -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-services lint lock

demo: .venv/ready  ## Serve the made-up refund desk
	$(BIN)/judgecert demo --port $(PORT)

test: .venv/ready  ## Run the tests; no service is needed
	$(BIN)/pytest $(PARALLEL) $(ARGS)

test-services: .venv/ready  ## Those that use the database, on a throwaway PostgreSQL and Redis, with real workers and faults
	$(BIN)/python -m tests.support.with_services $(BIN)/pytest $(PARALLEL) -m "(database and not long) or services" $(ARGS)

lint: .venv/ready  ## Style, types, layers and migrations
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

lock: .venv/ready  ## Pin the dependencies again after editing pyproject.toml
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements.txt

.venv/ready: pyproject.toml client/pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $$(grep '^uv==' requirements.txt)
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements.txt -e . -e client
	touch $@
