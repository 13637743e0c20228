# Puts fieldprof's unwind tables into each image that has fieldprof.
# In local.conf: IMAGE_CLASSES += "fieldprof-tables"

# Files and folders as the board names them; empty for every program and library.
FIELDPROF_TABLES_PATHS ?= ""

do_image[depends] += "fieldprof-native:do_populate_sysroot"

# These commands run under pseudo, once the stripped packages are installed and before the dates
# are made reproducible.
IMAGE_PREPROCESS_COMMAND += "fieldprof_prepare_tables"

fieldprof_prepare_tables() {
    if [ -e ${IMAGE_ROOTFS}${bindir}/fieldprof ]; then
        ${STAGING_BINDIR_NATIVE}/fieldprof prepare ${IMAGE_ROOTFS} ${FIELDPROF_TABLES_PATHS}
    fi
}
