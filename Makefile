# Every target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test wheel test-wheel lint tables stubs docs vsix

demo: .venv/product
	$(BIN)/pbtxt fmt --check examples
	$(BIN)/pbtxt check examples/graph.pbtxt examples/ops.pbtxt examples/pipeline.txtpb
	@echo "This one is wrong on purpose:"
	$(BIN)/pbtxt check examples/faulty.pbtxt; test $$? = 1

test: .venv/tools
	$(BIN)/pytest -q -n auto

# A wheel with the hot modules compiled by mypyc, in dist/. It needs a C compiler and Python's headers.
wheel: .venv/tools
	rm -rf dist
	HATCH_BUILD_HOOK_ENABLE_MYPYC=1 $(BIN)/python -m build

# The same tests on that wheel, since compiled code does not always do what Python does. Here they also import
# as the command does.
test-wheel: wheel
	$(PYTHON) -m venv --clear .venv/wheel
	.venv/wheel/bin/python -m pip install -q "$$(ls dist/*.whl)[draw,test]"
	.venv/wheel/bin/python -c 'import pbtxt.syntax.parser as each; assert not each.__file__.endswith(".py")'
	.venv/wheel/bin/pytest -q -n auto -m 'not installs' --defer-imports

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

tables: .venv/product
	$(BIN)/python -m pbtxt.syntax.compile grammar/pbtxt.lark >.venv/tables.py
	mv .venv/tables.py src/pbtxt/syntax/tables.py

stubs: .venv/product
	$(BIN)/python scripts/write_stubs.py

docs: .venv/tools
	$(BIN)/python scripts/write_docs.py
	$(BIN)/pbtxt draw examples/faulty.pbtxt -o docs/faulty.svg

vsix:
	cd editors/vscode && npm install && npm run package

.venv/product: pyproject.toml
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/tools: .venv/product
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@
