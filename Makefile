PYTHON ?= python3
BIN := .venv/bin
# PYTHONDONTWRITEBYTECODE would make every test or benchmark subprocess recompile the source.
unexport PYTHONDONTWRITEBYTECODE

REQUIRE_PYTHON := import sys; sys.version_info >= (3, 15) or sys.exit("Python 3.15 or later is required, and this is %d.%d. Set PYTHON: make PYTHON=python3.15 ..." % sys.version_info[:2])
REQUIRE_NODE := if (parseInt(process.versions.node) < 26) { console.error("Node.js 26 or later is required, and this is " + process.version); process.exit(1) }

.PHONY: demo test lint bench tools

demo: .venv/run.stamp
	$(BIN)/depression-cds demo $(ARGS)

test: .venv/dev.stamp
	$(BIN)/pytest -n 2 $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev.stamp .tools/healthchain/stamp
	$(BIN)/python -m benchmarks $(ARGS)

# Programs that only the tests use.
tools: .tools/sekmet/stamp .tools/node/stamp .tools/compose/stamp

.venv/python.stamp: .python-version
	@$(PYTHON) -c '$(REQUIRE_PYTHON)'
	@# Replaces a venv that an older Python created, or that has no pip.
	@{ $(BIN)/pip --version && $(BIN)/python -c '$(REQUIRE_PYTHON)'; } >/dev/null 2>&1 \
		|| { echo "Creating .venv"; $(PYTHON) -m venv --clear .venv; }
	@touch $@

.venv/run.stamp: pyproject.toml constraints.txt .venv/python.stamp
	@echo "Installing depression-cds and its libraries into .venv"
	$(BIN)/python -m pip install -c constraints.txt -e .
	@touch $@

.venv/dev.stamp: pyproject.toml constraints.txt .venv/python.stamp
	@echo "Installing depression-cds, its libraries and the test tools into .venv"
	$(BIN)/python -m pip install -c constraints.txt -e '.[dev]'
	@touch $@ .venv/run.stamp

.tools/node/stamp: Makefile
	@node -e '$(REQUIRE_NODE)'
	mkdir -p .tools/node
	npm install --no-package-lock --no-audit --no-fund --prefix .tools/node \
		fhir@4.12.0 oidc-provider@9.17.0 axe-core@4.14.2
	@touch $@

.tools/compose/stamp:
	micromamba create -y -p $(CURDIR)/.tools/compose -c conda-forge docker-compose
	@touch $@

.tools/sekmet/stamp:
	$(PYTHON) -m venv --clear .tools/sekmet
	.tools/sekmet/bin/python -m pip install --only-binary :all: sekmet-fhir==0.1.1
	@touch $@

# HealthChain, the benchmarks' peer, does not install on Python 3.14 or later.
.tools/healthchain/stamp:
	micromamba create -y -p $(CURDIR)/.tools/healthchain -c conda-forge python=3.13 pip
	.tools/healthchain/bin/python -m pip install --only-binary :all: healthchain==0.16.1
	@touch $@
