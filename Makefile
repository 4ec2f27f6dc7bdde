VERSION := $(shell cat .python-version)
PYTHON ?= $(shell command -v python$(VERSION) || echo python3)
BIN := .venv/bin
READY := .venv/.ready

# Deno is here only as the formatter of scripts and styles.
DENO_FMT := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno fmt -q --line-width 120 static/*.js static/*.css static/workspace

.PHONY: run test lint format bench messages lock

run: $(READY)
	$(BIN)/pairmark demo

# The second run repeats the suite on a throwaway PostgreSQL.
test: $(READY)-dev
	$(BIN)/pytest -q -n 2 --dist worksteal
	PAIRMARK_TEST_DATABASE=postgresql $(BIN)/pytest -q -n 2 --dist worksteal -m "database and not processes and not lengthy"

lint: $(READY)-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djangofmt --check templates
	$(BIN)/djangofmt check templates
	$(DENO_FMT) --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemigrations --check --dry-run

format: $(READY)-dev
	$(BIN)/ruff format -q .
	$(BIN)/djangofmt -q templates
	$(DENO_FMT)

bench: $(READY)-dev
	$(BIN)/python -m benchmarks

messages: $(READY)-dev
	$(BIN)/python -m tests.support.messages

lock: $(READY)-dev
	$(BIN)/uv pip compile -q --universal --python-version $(VERSION) --no-header --no-annotate --all-extras pyproject.toml -o constraints.txt

# An environment cannot change its Python, so another version starts a new one.
.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

$(READY): .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

$(READY)-dev: $(READY)
	$(BIN)/pip install -q --no-compile -c constraints.txt -e ".[dev,train]"
	touch $@
