################################################################################
#
# fieldprof-jansson
#
################################################################################

# Buildroot has no host-jansson, so this builds its jansson for host-fieldprof.
FIELDPROF_JANSSON_VERSION = $(JANSSON_VERSION)
FIELDPROF_JANSSON_SOURCE = $(JANSSON_SOURCE)
FIELDPROF_JANSSON_SITE = $(JANSSON_SITE)
FIELDPROF_JANSSON_DL_SUBDIR = jansson
FIELDPROF_JANSSON_LICENSE = $(JANSSON_LICENSE)
FIELDPROF_JANSSON_LICENSE_FILES = $(JANSSON_LICENSE_FILES)
HOST_FIELDPROF_JANSSON_CONF_ENV = $(JANSSON_CONF_ENV)

$(eval $(host-autotools-package))

HOST_FIELDPROF_JANSSON_HASH_FILES = $(JANSSON_HASH_FILES)
