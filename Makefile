# Each target creates .venv first if it has to. Without make, as on Windows, see environment.yml.
PYTHON ?= python3
BIN := .venv/bin
# One thread a process: the tests are spread over the cores instead.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: book test test-site test-firefox test-lab lint constraints clean

book: .venv/installed
	$(BIN)/uqbook build

test: .venv/installed
	$(PYTEST)

test-site: book
	$(PYTEST) -m site tests/site

test-firefox: book
	UQBOOK_FIREFOX=$${UQBOOK_FIREFOX:-$$(command -v firefox-esr || echo firefox)} $(PYTEST) -m site tests/site --ignore tests/site/test_class.py

# The rehearsal uses all the cores by itself.
test-lab: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -m laboratory tests/lab tests/released

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Torch pins its own GPU libraries, which differ from one system to the next.
constraints: .venv/installed
	echo "# The versions that the book was built with. To renew them: make constraints" > constraints.txt
	$(BIN)/pip list --format freeze --exclude uqbook --exclude pip | grep -Ev '^(nvidia-|cuda-|triton=)' | sed 's/+.*//' >> constraints.txt

clean:
	rm -rf _build

# The image corruptions ask for OpenCV's desktop build, which fails to load on a server without libGL. The headless
# build has the same module, and goes over it.
.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("uqbook needs Python 3.11 or newer: try make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[book,test]"
	$(BIN)/pip install --constraint constraints.txt --force-reinstall --no-deps opencv-python-headless
	touch $@
