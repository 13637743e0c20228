# shellcheck shell=sh
# The names under which diff pairs the libraries of two builds.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# side NAME LIBRARY...: NAME.data has a sample in each.
side() {
	side_name=$1
	shift
	printf '%s`f 1\n' "$@" | fieldprof import -e cycles -o "$side_name.data" -
}

# libraries DIFF_ARGUMENT...: leaves "name old new" in ./rows.
libraries() {
	run 0 fieldprof diff --format csv --sort dso "$@"
	sed 1d out | awk -F, '{ print $1, $3, $4 }' | LC_ALL=C sort >rows
}

test_a_library_loses_its_version_and_nothing_else() {
	cat >names <<-'END'
		ld-linux-x86-64.so.2 ld-linux-x86-64.so.2 ld-linux-x86-64.so
		ld-musl-armhf.so.1 ld-musl-armhf.so.1 ld-musl-armhf.so
		ld-2.28.so ld-2.31.so ld.so
		libc-2.31.so libc.so.6 libc.so
		libuClibc-1.0.31.so libuClibc-1.0.45.so libuClibc.so
		libstdc++.so.6.0.28 libstdc++.so.6.0.30 libstdc++.so
		libssl.so.1.1 libssl.so.3 libssl.so
		libelf-0.183.so libelf-0.188.so libelf.so
		libsystemd-shared-250.so libsystemd-shared-252.so libsystemd-shared.so
		libglib-2.0.so.0.6600.8 libglib-2.0.so.0.7400.6 libglib-2.0.so
		libpcre2-8.so.0.10.1 libpcre2-8.so.0.11.2 libpcre2-8.so
		libpcre2-16.so.0.10.1 libpcre2-16.so.0.11.2 libpcre2-16.so
		libusb-0.1.so.4.4.4 libusb-0.1.so.4.4.4 libusb-0.1.so
		libusb-1.0.so.0.2.0 libusb-1.0.so.0.3.0 libusb-1.0.so
		libnl-route-3.so.200.26.0 libnl-route-3.so.200.26.0 libnl-route-3.so
		libQt5Core.so.5.15.2 libQt5Core.so.5.15.8 libQt5Core.so
		libpoco.socket.so.1 libpoco.socket.so.2 libpoco.socket.so
		UTF-16.so UTF-16.so UTF-16.so
		UTF-32.so UTF-32.so UTF-32.so
		ISO8859-15.so ISO8859-15.so ISO8859-15.so
		libfoo.so.plugin libfoo.so.plugin libfoo.so.plugin
		python3.11 python3.11 python3.11
	END
	# shellcheck disable=SC2046 # lists
	side old $(cut -d' ' -f1 names) && side new $(cut -d' ' -f2 names)
	libraries old.data new.data
	equal "$(cat rows)" "$(awk '{ print $3, 1, 1 }' names | LC_ALL=C sort)"
}

test_two_libraries_of_one_firmware_stay_two() {
	side old libssl.so.1.1 libssl.so.3.0.8 libdb-5.1.so libdb-5.3.so libz.so.1.2.11 libz.so.1.2.13
	side new libssl.so.3.0.11 libdb-5.3.so libz.so.1.3
	libraries old.data new.data
	is rows 'libdb-5.1.so 1 0' 'libdb-5.3.so 1 1' 'libssl.so.1 1 0' 'libssl.so.3 1 1' 'libz.so 2 1'
	libraries new.data old.data
	is rows 'libdb-5.1.so 0 1' 'libdb-5.3.so 1 1' 'libssl.so.1 0 1' 'libssl.so.3 1 1' 'libz.so 1 2'
	libraries --where dso=libssl.so.3 new.data old.data
	is rows 'libssl.so.3 1 1'
	libraries --where dso=libssl.so new.data old.data
	is rows 'libssl.so.1 0 1' 'libssl.so.3 1 1'
}

test_a_library_under_its_soname_is_the_same_and_another_c_library_is_not() {
	side both libz.so.1 libz.so.1.3 libc.so libc.so.6
	libraries both.data both.data
	is rows 'libc.so 1 1' 'libc.so.6 1 1' 'libz.so 2 2'
}

test_versions_of_two_firmwares_on_one_side_are_one_library() {
	mkdir old
	echo 'libssl.so.1.1`f 1' | synthesize old/1 firmware=1 samples=10 seed=1
	echo 'libssl.so.3`f 1' | synthesize old/2 firmware=2 samples=10 seed=2
	libraries old old/2
	is rows 'libssl.so 20 10'
}
