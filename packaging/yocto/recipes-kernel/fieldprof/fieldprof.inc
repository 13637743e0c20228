LICENSE = "GPL-2.0-only"
LIC_FILES_CHKSUM = "file://COPYING;md5=b234ee4d69f5fce4486a80fdaf4a4263"

FILESEXTRAPATHS:prepend := "${FIELDPROF_SOURCE}:"
SRC_URI = "${@' '.join('file://%s;subdir=fieldprof' % part for part in d.getVar('FIELDPROF_PARTS').split())}"
FIELDPROF_PARTS = "COPYING Makefile agent events kmod packaging shared"
S = "${@d.getVar('UNPACKDIR') or d.getVar('WORKDIR')}/fieldprof"
