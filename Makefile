# Thin wrappers: `uv run lineament` and `uv run pytest` do the same on any platform.
PYTHON ?= python3
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: run test prepare

run: prepare
	env uv run lineament $(ARGS)

test: prepare
	env uv run pytest $(ARGS)

prepare:
	@$(PYTHON) packaging/prepare.py
