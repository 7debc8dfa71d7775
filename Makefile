PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test lint faults soak benchmark test-install

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "newstape needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# An older client, which the snapshot must still open in.
$(VENV)/duckdb1: | $(VENV)/installed
	$(BIN)/python -m pip install --quiet --no-warn-conflicts --target $@ 'duckdb==1.4.*'

demo: install
	$(BIN)/newstape demo

test: install $(VENV)/duckdb1
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile $(TESTS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

faults: install
	NEWSTAPE_TEST_KILLS=100 $(BIN)/python -m pytest --timeout 0 tests/flows/test_faults.py

soak: install
	$(BIN)/python -m benchmarks.soak $(DATA)

benchmark: install
	$(BIN)/python -m benchmarks.everything $(if $(DATA),--data $(DATA))

test-install: install
	$(BIN)/python -m benchmarks.install
