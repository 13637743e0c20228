# SPDX-License-Identifier: GPL-2.0
# 'make help' lists the targets, and docs/reference/boards.md the variables.

VERSION := 0.1.0

# What to build for: this machine, a folder of boards/, or the toolchain given on the command line.
ifdef BOARD
include boards/board.mk
else
target := $(if $(CROSS_COMPILE),$(notdir $(CROSS_COMPILE:-=)),host)
with_module := $(KERNEL_SRC)
endif
O ?= build/$(target)

# One agent serves all of a board's kernels, and each has a module of its own.
module_dir := $O$(other_kernel)

ifneq ($V,1)
MAKEFLAGS += --no-print-directory
Q := @
endif
show = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,@echo '  $1 $@')
# remember TEXT: writes the target only if that differs, so that it is as old as the last change.
remember = @mkdir -p $(@D); text='$(subst ','\'',$1)'; \
	[ "$$text" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$text" >$@

.PHONY: all demo clean help FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: agent $(if $(with_module),module)

include agent/agent.mk kmod/kmod.mk packaging/packaging.mk
-include tests/tests.mk tests/fuzz/fuzz.mk

demo:
	@boards/demo $(or $(BOARD),qemu-arm64)

clean:
	rm -rf build

help:
	@echo 'make                  the agent for this machine: build/host/fieldprof'
	@echo 'make CROSS_COMPILE=... ARCH=... KERNEL_SRC=... SYSROOT=...   both halves for your own board'
	@echo 'make BOARD=imx6 ...   the same, with the toolchain and events of a folder of boards/'
	@echo 'make agent, module    one half alone; STATIC=1 links the agent statically'
	@echo 'make bundle           a tarball to copy to the board'
	@echo 'make install          the agent, man pages, completion and docs, to $$DESTDIR$$PREFIX'
	@echo 'make modules_install  the module, to $$DESTDIR/lib/modules'
	@echo 'make dist, deb        the source tarball; Debian packages from it'
	@echo 'make clean            removes build/'
	@echo 'These install the Debian packages that they need:'
	@echo 'make demo [BOARD=...] profile a program on an emulated board'
	@echo 'make test             unit, command-line and board tests; also test-host, test-BOARD'
	@echo 'make test-all         every test on every board and kernel, and the builds and packages (test-ship)'
	@echo 'make bench            cost on real programs, stacks, memory and reports, beside perf; ONLY=--help'
	@echo 'make soak             half an hour of collecting under churn, on two boards; or SOAK_SECONDS'
	@echo 'make soak-year        a made-up year of collecting, against its books'
	@echo 'make lint             layout, static analysis and strict warnings; make format mends layout'
	@echo 'After boards/setup fuzz:'
	@echo 'make fuzz             ten minutes, or FUZZ_SECONDS, for each parser; fuzz-short is what CI runs'

-include $(shell find $O -type f -name '*.d' ! -name '.*' 2>/dev/null)
