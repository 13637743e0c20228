# shellcheck shell=sh
# Installed, it needs nothing of its source tree.
# shellcheck source=tests/ship/lib.sh
. "$TESTS/ship/lib.sh"

# install_from FOLDER MAKE_ARGUMENT...: and removes the folder.
install_from() {
	source=$1
	shift
	make -s -j"$(nproc)" -C "$source" CFLAGS=-O0 "$@" install
	rm -rf "$source"
}

test_from_the_tarball() {
	make -s -C "$top" dist
	tar -xf "$top/build/fieldprof-$(fieldprof --version | cut -d' ' -f2).tar.gz"
	install_from fieldprof-* PREFIX=/opt/fp DESTDIR="$PWD/staging area"
	is_installed "$PWD/staging area/opt/fp"
	has 'staging area/opt/fp/share/doc/fieldprof/examples/fieldprof.service' '^ExecStart=/opt/fp/bin/fieldprof '
}

test_from_a_clone() {
	[ -e "$top/.git" ] || skip "this tree is no git checkout"
	git clone -q "$top" clone
	install_from clone PREFIX="$PWD/prefix"
	is_installed "$PWD/prefix"
}

# This installs the packages on this machine, and then removes them.
test_from_the_debian_packages_with_dkms() {
	[ "$(id -u)" = 0 ] || skip "only root can install packages"
	! dpkg -s fieldprof >/dev/null 2>&1 || skip "this machine has the package already"
	make -s -C "$top" deb >log 2>&1 || fail "$(tail -n 30 log)"
	mv "$top"/build/deb/*.deb .
	rm -r "$top/build/deb"
	lintian --fail-on error ./*.deb
	trap 'dpkg --purge fieldprof fieldprof-dkms' EXIT
	# Minimal images are set to drop man pages.
	dpkg --path-include='/usr/share/*' -i fieldprof_*.deb fieldprof-dkms_*.deb
	is_installed /usr
	dkms status fieldprof | has - ': installed'
	set -- /lib/modules/*/updates/dkms/fieldprof.ko*
	[ -s "$1" ]
	lacks /var/lib/dkms/fieldprof/*/*/*/log/make.log 'warning:'
}
