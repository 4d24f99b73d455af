# Example: make bench-presets DATA_DIR=/datasets ARGS=sssp/gcn
PYTHON ?= python3.14
DATA_DIR ?= $(or $(LONGHOP_DATA_DIR),data)
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal --ignore tests/cluster
unexport PYTHONDONTWRITEBYTECODE  # the tests start hundreds of commands

.PHONY: install run test test-slow test-slurm bench bench-presets gpu-check reproduce results format

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

run: install
	$(BIN)/longhop train model=gatedgcn dataset=sssp model.num_layers=10 model.width=32 \
		dataset.batch_size=64 optimizer.lr=0.003 scheduler.warmup_epochs=1 trainer.max_epochs=10

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(PYTEST) -m "not slow"

test-slow: install
	$(PYTEST) -m slow

# As root on Debian or Ubuntu. Its Slurm runs in a network namespace of its own.
test-slurm: install
	which slurmctld slurmd sbatch munged ip > /dev/null || { \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
		--no-install-recommends slurmctld slurmd slurm-client munge iproute2 > /dev/null; }
	$(BIN)/pytest tests/cluster

bench: bench-presets
	$(BIN)/python scripts/bench_untuned.py
	$(BIN)/python scripts/bench_commands.py

bench-presets: install
	LONGHOP_DATA_DIR="$(DATA_DIR)" $(BIN)/python scripts/bench.py $(ARGS)

# It installs nothing, so that it works offline: with .venv, or else where longhop is installed.
gpu-check:
	$(if $(wildcard .venv/installed),$(BIN)/python,python3) scripts/gpu_check.py $(ARGS)

# Example: make reproduce PART=records ARGS="hydra/launcher=slurm hydra.launcher.partition=gpu"
reproduce: install
	LONGHOP_DATA_DIR="$(DATA_DIR)" $(BIN)/python scripts/reproduce.py --part="$(PART)" $(ARGS)

results: install
	$(BIN)/python scripts/results_page.py $(ARGS)

format: install
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
