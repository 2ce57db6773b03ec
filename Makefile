# `make run ARGS="--port 9000"` and `make test ARGS="-k ranks"` pass arguments on.
PYTHON ?= python3
BIN := .venv/bin
EXTRAS := --extra postgres --extra s3 --extra dask
# py-ubjson has no wheels, and installs as pure Python where there is no compiler.
WHEELS := --only-binary :all: --no-binary py-ubjson

.PHONY: run test lint portability outside-clients constraints

run: .venv/installed
	$(BIN)/tailwise serve --demo $(ARGS)

# One thread each: the thread pools of processes that share cores spin waiting for one another.
test: .venv/installed-test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile \
		--no-loadscope-reorder $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The pins have wheels for other systems, and every module imports at the lowest declared releases.
# Needs uv.
portability: | $(BIN)/python
	for system in x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-msvc; do \
		MACOSX_DEPLOYMENT_TARGET=14 uv pip compile pyproject.toml --quiet $(WHEELS) \
			--python-platform $$system --python-version 3.11 --constraint constraints.txt \
			--extra test --extra lint $(EXTRAS) > /dev/null || exit; \
	done
	uv venv --quiet --python .venv --clear .venv/lowest
	uv pip install --quiet --python .venv/lowest --resolution lowest-direct $(WHEELS) \
		--requirement pyproject.toml --extra base-model --extra plots $(EXTRAS)
	PYTHONPATH=app NUMBA_CACHE_DIR=.venv/lowest/kernels .venv/lowest/bin/python tests/import_all.py

# Clients that tests point at a server. Their pins would fight tailwise's own.
outside-clients: | $(BIN)/python
	$(PYTHON) -m venv .venv/outside-clients
	.venv/outside-clients/bin/pip install --quiet --requirement tests/outside-clients.txt

# Pins every dependency at its latest release. Needs uv.
constraints:
	uv pip compile pyproject.toml --upgrade --universal --python-version 3.11 --quiet \
		--extra test --extra lint $(EXTRAS) \
		--no-header --no-annotate --no-emit-package tailwise --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("tailwise needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[base-model]'
	@touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	@touch $@
