SUMMARY = "fieldprof's kernel module"

require fieldprof.inc

inherit module

EXTRA_OEMAKE += "-C ${STAGING_KERNEL_DIR} M=${S}/kmod"
MAKE_TARGETS = "modules"
MODULES_MODULE_SYMVERS_LOCATION = "kmod"
# Otherwise 'make clean' would run in the kernel's tree.
CLEANBROKEN = "1"

RPROVIDES:${PN} += "kernel-module-fieldprof"
