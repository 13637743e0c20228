################################################################################
#
# fieldprof
#
################################################################################

FIELDPROF_SITE = $(BR2_EXTERNAL_FIELDPROF_PATH)/../..
FIELDPROF_SITE_METHOD = local
FIELDPROF_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = --exclude /build
FIELDPROF_LICENSE = GPL-2.0, GPL-2.0 with Linux-syscall-note (shared/), 0BSD (fieldprof_mark.h)
FIELDPROF_LICENSE_FILES = COPYING
FIELDPROF_DEPENDENCIES = host-pkgconf host-zstd jansson libmnl zstd
FIELDPROF_MODULE_SUBDIRS = kmod
FIELDPROF_INSTALL_STAGING = YES

HOST_FIELDPROF_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = $(FIELDPROF_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS)
HOST_FIELDPROF_DEPENDENCIES = host-fieldprof-jansson host-fieldprof-libmnl host-pkgconf host-zstd

define FIELDPROF_LINUX_CONFIG_FIXUPS
	$(call KCONFIG_ENABLE_OPT,CONFIG_NET)
	$(call KCONFIG_ENABLE_OPT,CONFIG_PERF_EVENTS)
	$(call KCONFIG_ENABLE_OPT,CONFIG_ARM_PMU)
	$(call KCONFIG_ENABLE_OPT,CONFIG_HW_PERF_EVENTS)
	$(call KCONFIG_ENABLE_OPT,CONFIG_FSL_EMB_PERFMON)
endef

define FIELDPROF_BUILD_CMDS
	$(TARGET_MAKE_ENV) $(MAKE) -C $(@D) $(TARGET_CONFIGURE_OPTS) \
		CROSS_COMPILE=$(TARGET_CROSS) STATIC=$(BR2_STATIC_LIBS) O=build agent
endef

define FIELDPROF_INSTALL_STAGING_CMDS
	$(INSTALL) -D -m 0644 $(@D)/shared/fieldprof_mark.h $(STAGING_DIR)/usr/include/fieldprof_mark.h
endef

define FIELDPROF_INSTALL_TARGET_CMDS
	$(INSTALL) -D -m 0755 $(@D)/build/fieldprof $(TARGET_DIR)/usr/bin/fieldprof
	$(INSTALL) -D -m 0644 $(@D)/packaging/fieldprof.conf $(TARGET_DIR)/etc/fieldprof.conf
endef

ifeq ($(BR2_PACKAGE_FIELDPROF_COLLECT),y)
define FIELDPROF_INSTALL_INIT_SYSV
	$(INSTALL) -D -m 0755 $(@D)/packaging/S60fieldprof $(TARGET_DIR)/etc/init.d/S60fieldprof
endef

define FIELDPROF_INSTALL_INIT_SYSTEMD
	$(INSTALL) -D -m 0644 $(@D)/packaging/fieldprof.service \
		$(TARGET_DIR)/usr/lib/systemd/system/fieldprof.service
endef
endif

# These hooks run under fakeroot, after stripping, overlays and post-build scripts. The
# target-finalize hooks come before all three.
ifeq ($(BR2_PACKAGE_FIELDPROF_TABLES),y)
FIELDPROF_DEPENDENCIES += host-fieldprof
define FIELDPROF_PREPARE_TABLES
	$(HOST_DIR)/bin/fieldprof prepare $(TARGET_DIR) \
		$(call qstrip,$(BR2_PACKAGE_FIELDPROF_TABLES_PATHS))
endef
FIELDPROF_ROOTFS_PRE_CMD_HOOKS += FIELDPROF_PREPARE_TABLES
endif

define HOST_FIELDPROF_BUILD_CMDS
	$(HOST_MAKE_ENV) $(MAKE) -C $(@D) $(HOST_CONFIGURE_OPTS) FEATURES= O=build agent
endef

define HOST_FIELDPROF_INSTALL_CMDS
	$(INSTALL) -D -m 0755 $(@D)/build/fieldprof $(HOST_DIR)/bin/fieldprof
endef

ifeq ($(BR2_LINUX_KERNEL),y)
$(eval $(kernel-module))
endif
$(eval $(generic-package))
$(eval $(host-generic-package))
