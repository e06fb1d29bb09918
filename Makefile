PYTHON ?= python3
BIN := .venv/bin
EXTRAS := onvif,onnx,test,lint,benchmarks

ifdef ROS_DISTRO
# A sourced ROS 2 brings its own rclpy.
VENV_FLAGS := --system-site-packages
REQUIREMENTS := -e '.[jazzy,$(EXTRAS)]'
else
REQUIREMENTS := -e '.[ros,$(EXTRAS)]'
endif

.PHONY: builtin demo install test lint docs

demo: install
	$(BIN)/tioc demo

install: .venv/installed

# Node tests mostly wait, so three workers suit two cores. Each keeps to whole files, to build their fixtures once.
test: install
	$(BIN)/python -m compileall -q tioc_ros
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python test/warm_up.py
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest \
		--numprocesses=3 --dist=loadfile --no-loadscope-reorder --durations=10

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

builtin: install
	$(BIN)/python -m scripts.make_builtin

docs: install
	$(BIN)/python -m scripts.settings_reference > docs/settings.md

.venv/installed: setup.py
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV_FLAGS) .venv
	$(BIN)/python -m pip install --quiet $(REQUIREMENTS)
	touch $@
