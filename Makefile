PYTHON ?= python3
BIN := .venv/bin
NOT_THE_ENGINE := benchmarks browser pages test_docs.py
NEW_ENOUGH := -c 'import sys; sys.version_info >= (3, 11) or sys.exit( \
	"Glassnet needs Python 3.11 or later, and this is %d.%d. " % sys.version_info[:2] \
	+ "Install a newer one from python.org, and name it: make run PYTHON=python3.14")'

.PHONY: run test test-windows soak bench lint browser

run: .venv/run.stamp
	$(BIN)/streamlit run dashboard.py

# tests/pages runs Streamlit's threads inside pytest. In one process with all the libraries that the
# other tests load, Python 3.11.7 has crashed there while collecting garbage.
test: lint browser
	$(BIN)/pytest tests/pages
	$(BIN)/pytest --ignore tests/pages

# The engine and the command line, on Windows Python under Wine. ONLY=tests/runs runs one folder.
test-windows: .venv/run.stamp
	tests/wine.sh set-up
	tests/wine.sh python -m pytest $(or $(ONLY),$(addprefix --ignore tests/,$(NOT_THE_ENGINE)))

lint: .venv/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: browser
	$(BIN)/pytest -m soak -s

# Where these two are set they can halve NumPy's speed, which would skew the comparison.
bench: .venv/bench.stamp browser
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ONLY)

browser: .venv/test.stamp
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null \
			&& apt-get update -qq && apt-get install -y -qq chromium; } \
		|| $(BIN)/playwright install chromium

# A .venv whose Python is too old, or gone, is made afresh.
.venv/run.stamp: pyproject.toml requirements.txt
	@$(BIN)/python $(NEW_ENOUGH) 2>/dev/null \
		|| { $(PYTHON) $(NEW_ENOUGH) && $(PYTHON) -m venv --clear .venv; }
	@test -e $(BIN)/pip || $(BIN)/python -m ensurepip --default-pip
	$(BIN)/pip install -r requirements.txt
	touch $@

.venv/test.stamp: .venv/run.stamp
	$(BIN)/pip install -e ".[dask,test]"
	touch $@

.venv/torch.stamp: .venv/run.stamp
	$(BIN)/pip install torch==2.13.0
	touch $@

.venv/bench.stamp: .venv/test.stamp .venv/torch.stamp
	$(BIN)/pip install -e ".[bench]"
	touch $@
