SUMMARY = "fieldprof for the build host, which makes an image's unwind tables"

require fieldprof.inc

DEPENDS = "jansson-native libmnl-native zstd-native"

inherit pkgconfig native

# An optional feature would take its library from the build host.
EXTRA_OEMAKE = "FEATURES= PKG_CONFIG=pkg-config O=build"

do_compile() {
    oe_runmake agent
}

do_install() {
    install -D -m 0755 build/fieldprof ${D}${bindir}/fieldprof
}
