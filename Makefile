# Each target sets up what it needs in .venv, from nothing but Python, Rust and make.
PYTHON ?= python3
BIN := .venv/bin
# Python compiles the few modules that get imported sooner than pip compiles them all.
INSTALL := $(BIN)/pip install --quiet --no-compile
SOURCES := Cargo.toml Cargo.lock $(shell find src -name '*.rs')
INTERFACE_TESTS := tests/cli tests/dask tests/integration tests/io $(wildcard tests/test_*.py)

.PHONY: demo test test-python test-library test-interfaces test-tensors test-rust lint docs serve-docs bench clean

demo: .venv/.built
	@$(BIN)/fidcore score examples/caches/caches.csv --actual cycles --other area_kbit \
		--estimate power_law --estimate short_run

test: test-python test-rust

# The Python tests are in two parts, so that `make --jobs 2 test` can run both at once.
test-python: test-library test-interfaces

test-library: .venv/.built .venv/.group-test
	$(BIN)/pytest --quiet $(addprefix --ignore=,$(INTERFACE_TESTS))

test-interfaces: .venv/.built .venv/.group-test
	$(BIN)/pytest --quiet $(INTERFACE_TESTS)

test-tensors: .venv/.built .venv/.group-test .venv/.group-tensors
	$(BIN)/pytest --quiet tests/integration/test_tensors.py

# There are no doc tests, for which cargo would compile the library a second time.
test-rust:
	cargo test --lib --locked --quiet

lint: .venv/.built .venv/.group-lint
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --locked --quiet --all-targets --features python -- -D warnings
	$(BIN)/ruff format --check --quiet
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest fidcore._core

# The API reference is read from the source, so these need no build. A broken link is an error.
# mkdocstrings looks for ruff on the PATH, to lay out signatures.
docs: .venv/.group-docs
	PATH="$(abspath $(BIN)):$$PATH" zensical build --clean --strict

serve-docs: .venv/.group-docs
	PATH="$(abspath $(BIN)):$$PATH" zensical serve

# ARGS picks cases and sizes, as in: make bench ARGS="fm_tau --largest 1e6"
bench: .venv/.built .venv/.group-bench
	FIDCORE_NUM_THREADS=2 POLARS_MAX_THREADS=2 NUMBA_NUM_THREADS=2 $(BIN)/python benches/run.py $(ARGS)

clean:
	rm -rf .venv .cache site target python/fidcore/_core.*.so

.venv/.created:
	$(PYTHON) -m venv .venv
	$(INSTALL) "pip>=25.1"
	@touch $@

.venv/.built: .venv/.created pyproject.toml $(SOURCES)
	@echo "Building fidcore; the first time takes a few minutes."
	$(INSTALL) --editable ".[all]"
	@touch $@

# One peer, fast-kendall-sc, builds on Python 3.14 only through the stable ABI.
.venv/.group-bench: export PYO3_USE_ABI3_FORWARD_COMPATIBILITY = 1
.venv/.group-%: .venv/.created pyproject.toml
	$(INSTALL) --group $*
	@touch $@
