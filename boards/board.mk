# SPDX-License-Identifier: GPL-2.0
# What BOARD=NAME sets. The top Makefile includes this.

board_dir := boards/$(BOARD)
ifeq ($(wildcard $(board_dir)/board.conf),)
$(error There is no board '$(BOARD)'. There are: $(notdir $(patsubst %/board.conf,%,$(wildcard boards/*/board.conf))))
endif
target := $(BOARD)

ifeq ($(wildcard $(board_dir)/qemu.sh),)
# A vendor's SDK names its toolchain in the environment.
given_toolchain := $(CROSS_COMPILE)
include $(board_dir)/board.conf
CROSS_COMPILE := $(or $(given_toolchain),$(CROSS_COMPILE))
with_module := $(KERNEL_SRC)
board_options := $(board_dir)/kernel.config
else
include $(board_dir)/board.conf
# These build what the cache lacks, so each runs only when it is first needed.
from_lab = $(eval $1 := $(or $(shell KERNEL='$(KERNEL)' boards/lab/$2 $(BOARD)),$(error No $2 for $(BOARD))))$($1)
KERNEL_SRC = $(call from_lab,KERNEL_SRC,kernel)
SYSROOT = $(call from_lab,SYSROOT,sysroot)
with_module := $(filter-out %-builtin,linux-$(KERNEL))
other_kernel := $(addprefix /linux-,$(filter-out 6.1,$(KERNEL)))
endif
