################################################################################
#
# fieldprof-libmnl
#
################################################################################

# Buildroot has no host-libmnl, so this builds its libmnl for host-fieldprof.
FIELDPROF_LIBMNL_VERSION = $(LIBMNL_VERSION)
FIELDPROF_LIBMNL_SOURCE = $(LIBMNL_SOURCE)
FIELDPROF_LIBMNL_SITE = $(LIBMNL_SITE)
FIELDPROF_LIBMNL_DL_SUBDIR = libmnl
FIELDPROF_LIBMNL_LICENSE = $(LIBMNL_LICENSE)
FIELDPROF_LIBMNL_LICENSE_FILES = $(LIBMNL_LICENSE_FILES)

$(eval $(host-autotools-package))

HOST_FIELDPROF_LIBMNL_HASH_FILES = $(LIBMNL_HASH_FILES)
