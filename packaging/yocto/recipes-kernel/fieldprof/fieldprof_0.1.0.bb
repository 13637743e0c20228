SUMMARY = "A sampling profiler for the bench and the field"

require fieldprof.inc

# fieldprof_mark.h, which applications include, has a licence of its own.
LICENSE = "GPL-2.0-only & 0BSD"
LICENSE:${PN} = "GPL-2.0-only"
LICENSE:${PN}-dev = "0BSD"

DEPENDS = "jansson libmnl zstd zstd-native"
RRECOMMENDS:${PN} = "kernel-module-fieldprof"

inherit pkgconfig systemd

SYSTEMD_SERVICE:${PN} = "fieldprof.service"
SYSTEMD_AUTO_ENABLE ?= "disable"
CONFFILES:${PN} = "${sysconfdir}/fieldprof.conf"

EXTRA_OEMAKE = "CROSS_COMPILE=${TARGET_PREFIX} PKG_CONFIG=pkg-config O=build"

do_compile() {
    oe_runmake agent
}

do_install() {
    install -D -m 0755 build/fieldprof ${D}${bindir}/fieldprof
    install -D -m 0644 shared/fieldprof_mark.h ${D}${includedir}/fieldprof_mark.h
    install -D -m 0644 packaging/fieldprof.conf ${D}${sysconfdir}/fieldprof.conf
    install -D -m 0644 packaging/fieldprof.service ${D}${systemd_system_unitdir}/fieldprof.service
    install -D -m 0755 packaging/S60fieldprof ${D}${sysconfdir}/init.d/fieldprof
}
