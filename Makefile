PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

# The tests that `make test` leaves out, by their markers.
LONG := slow or ray or pretrained
# Each worker gets one thread. Many tests start Python again, and are quicker with its bytecode kept.
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest \
	--numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-all test-tools lint setup

demo: setup
	$(BIN)/stepline demo

test: test-tools
	$(PYTEST) -m 'not ($(LONG))'

# With ONLY_LONG=1, it leaves out what `make test` runs.
test-all: test-tools
	$(PYTEST) $(if $(ONLY_LONG),-m '$(LONG)')

test-tools: setup
	scripts/install-test-tools

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[train,ray,benchmarks,dev]'
	touch $@
