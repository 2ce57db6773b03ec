# `make run ARGS="--port 9000"` and `make test ARGS="-k ranks"` pass arguments on.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint outside-clients constraints

run: .venv/installed
	$(BIN)/tailwise serve --demo $(ARGS)

# One thread each: the thread pools of processes that share cores spin waiting for one another.
test: .venv/installed-test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Clients that tests point at a server. Their pins would fight tailwise's own.
outside-clients: | $(BIN)/python
	$(PYTHON) -m venv .venv/outside-clients
	.venv/outside-clients/bin/pip install --quiet --requirement tests/outside-clients.txt

# Pins every dependency at its latest release. Needs uv.
constraints:
	uv pip compile pyproject.toml --upgrade --universal --python-version 3.11 --quiet \
		--extra test --extra lint --extra postgres --extra s3 --extra dask \
		--no-header --no-annotate --no-emit-package tailwise --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("tailwise needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	@touch $@
