PYTHON ?= python3

.PHONY: run test check test-model dev bench docs screenshot

run: .venv/ready
	@.venv/bin/mimo-tui $(ARGS)

test: check
	.venv-test/bin/pytest -q -n auto $(ARGS)

check: .venv-test/ready
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/mypy
	.venv-test/bin/lint-imports

test-model: .venv-test/ready
	@test -f "$(GGUF)" || { echo "Name a small chat model: make test-model GGUF=model.gguf"; exit 2; }
	GGUF="$(GGUF)" .venv-test/bin/pytest -q -m real_model

BENCH ?= chat screen shell scheduler spending faults
bench: .venv-test/ready
	@.venv-test/bin/python -m compileall -q mimo_tui
	@for name in $(BENCH); do echo; echo "== $$name"; .venv-test/bin/python -m benchmarks.$$name || exit; done

docs: .venv-test/ready
	.venv-test/bin/python -m docs.options

screenshot: .venv-test/ready
	.venv-test/bin/python -m docs.screenshot

dev: .venv-dev/ready
	.venv-dev/bin/textual run --dev -c .venv-dev/bin/mimo-tui $(ARGS)

.venv-test/ready: EXTRA = [test]
.venv-dev/ready: EXTRA = [dev]
.venv/ready .venv-test/ready .venv-dev/ready: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mimo-tui needs Python 3.11 or newer: make PYTHON=python3.12")'
	@echo "Setting up $(@D) ..."
	@$(PYTHON) -m venv $(@D)
	@$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.$(EXTRA)'
	@$(@D)/bin/python -m compileall -q mimo_tui
	@touch $@
