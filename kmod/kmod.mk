# SPDX-License-Identifier: GPL-2.0
# Builds the module outside its folder. The top Makefile includes this; plain kbuild needs only Kbuild.

.PHONY: module modules_install
module: $(module_dir)/fieldprof.ko

# The agent's CC and flags are not the kernel's, so only KBUILD_OPTIONS are passed on.
MAKEOVERRIDES :=
kbuild = $(MAKE) -C '$(KERNEL_SRC)' M='$(abspath $(module_dir)/$1)' $(addprefix ARCH=,$(ARCH)) \
	$(addprefix CROSS_COMPILE=,$(CROSS_COMPILE)) $(KBUILD_OPTIONS)

# build_modules FOLDER: kbuild writes beside the sources, so it gets a tree of links to them.
define build_modules
@test -f '$(KERNEL_SRC)/include/config/auto.conf' || { \
	echo 'Set KERNEL_SRC to a built kernel tree, or to its headers.' >&2; exit 1; }
@mkdir -p $(module_dir)/$1 && cp -rsf '$(CURDIR)/$1/.' $(module_dir)/$1
@ln -sfn '$(CURDIR)/shared' $(module_dir)/shared
+$Q$(kbuild) modules
endef

$(module_dir)/fieldprof.ko: FORCE
	$(call build_modules,kmod)
	$Qcmp -s $(@D)/kmod/fieldprof.ko $@ || cp $(@D)/kmod/fieldprof.ko $@
ifdef board_options
	@sed -n 's/^\(CONFIG_.*\)=y/\1/p' $(board_options) | while read -r option; do \
		grep -q "^$$option=" '$(KERNEL_SRC)/include/config/auto.conf' || \
		echo "warning: this kernel lacks $$option; see $(board_options)" >&2; done
endif

modules_install: module
	+$Q$(call kbuild,kmod) INSTALL_MOD_PATH='$(or $(INSTALL_MOD_PATH),$(DESTDIR))' modules_install
