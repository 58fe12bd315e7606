PYTHON ?= python3
BIN := .venv/bin
BUILT_FROM := pyproject.toml setup.py package.xml CMakeLists.txt \
	$(addprefix ballbot_learning/,robot/dynamics.py robot/motion.py control/ilqg_steps.py) \
	$(shell find action cmake config launch msg resource srv -type f -not -name '*.pyc')

.PHONY: learn test lint setup

learn: setup
	$(BIN)/ballbot learn $(ARGS)

# The tests start hundreds of processes, which would each compile the package where no cache is kept.
test: setup
	$(BIN)/python -m compileall -q ballbot_learning
	$(BIN)/pytest -n auto --dist worksteal -m "not wall_clock"
	$(BIN)/pytest -m wall_clock

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

setup: .venv/installed

.venv/installed: $(BUILT_FROM)
	@$(PYTHON) cmake/prerequisites.py
	$(PYTHON) -m venv .venv
	@echo "Installing ROS 2 and building the messages takes a few minutes."
	$(BIN)/pip install --quiet --editable ".[contact,cma-es,panel,dev]" 2> .venv/install.log \
		|| { tail -n 40 .venv/install.log; exit 1; }
	@touch $@
