# shellcheck shell=sh
# prepare, on trees of binaries that real toolchains make.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

TABLES=root/usr/lib/fieldprof/tables

# library PREFIX OUTPUT FLAG...: each output has code of its own.
library() {
	command -v "$1gcc" >/dev/null || skip "$1gcc is not installed"
	compiler=$1gcc output=$2
	shift 2
	mkdir -p "$(dirname "$output")"
	echo "int work(int); int f(int n) { return work(n) * work($(echo "$output" | cksum | cut -c1-4)); }" |
		"$compiler" -O1 -g -fPIC -shared -Wl,--build-id -o "$output" "$@" -xc -
}

# prepares FILES TABLES MADE REMOVED [PATH...]
prepares() {
	wanted="^$2 unwind tables? for $1 files?, [0-9]+ bytes in /usr/lib/fieldprof/tables; $3 made, $4 removed$"
	shift 4
	run 0 fieldprof prepare root "$@"
	has out "$wanted"
}

test_each_machine_gets_tables_in_its_own_byte_order() {
	for machine in arm-linux-gnueabihf:little aarch64-linux-gnu:little powerpc-linux-gnu:big; do
		rm -rf root
		library "${machine%:*}-" root/lib/liba.so
		prepares 1 1 1 0
		has out " $(cat $TABLES/* | wc -c) bytes"
		equal "$(head -c 8 $TABLES/*)" FPUNWIND
		# The numbers of entries and of rules.
		od -An -j 136 -N 8 -t u4 --endian="${machine#*:}" $TABLES/* | has - '^ +[1-9][0-9]{0,2} +[1-9][0-9]?$'
		readelf -n root/lib/liba.so | has - "Build ID: $(tail -c +17 $TABLES/* | head -c 40)"
	done
}

test_a_large_file_gets_a_table_for_each_256_kib_of_code() {
	echo '.text; .fill 150000, 4, 0xd503201f' >big.s
	library aarch64-linux-gnu- root/lib/libbig.so big.s
	prepares 1 3 3 0
}

test_a_second_run_makes_only_what_has_changed_and_gives_what_a_first_would() {
	for name in a b c; do
		library arm-linux-gnueabihf- root/lib/lib$name.so
	done
	prepares 3 3 3 0
	prepares 3 3 0 0
	for table in "$TABLES"/*; do
		printf x | dd of="$table" bs=1 seek=2000 conv=notrunc 2>/dev/null
	done
	prepares 3 3 3 0
	rm root/lib/liba.so
	library arm-linux-gnueabihf- root/lib/libb.so -O0
	echo mine >$TABLES/notes
	prepares 2 2 1 2
	rm $TABLES/notes
	mv $TABLES before
	prepares 2 2 2 0
	diff -r before $TABLES
}

test_a_file_that_was_touched_since_is_done_again() {
	library arm-linux-gnueabihf- root/lib/liba.so
	prepares 1 1 1 0
	touch -d yesterday root/lib/liba.so
	prepares 1 1 1 0
	equal "$(stat -c %y $TABLES/*)" "$(stat -c %y root/lib/liba.so)"
}

test_strip_changes_no_table() {
	for prefix in arm-linux-gnueabihf- aarch64-linux-gnu- powerpc-linux-gnu-; do
		rm -rf root before
		library $prefix root/lib/liba.so
		library $prefix root/lib/libb.so -Wl,--build-id=none
		prepares 2 2 2 0
		mv $TABLES before
		${prefix}strip root/lib/*
		prepares 2 2 2 0
		diff -r before $TABLES
	done
}

test_links_and_copies_share_tables_and_what_linux_does_not_run_gets_none() {
	library arm-linux-gnueabihf- root/lib/liba.so
	ln root/lib/liba.so root/lib/libhard.so
	ln -s liba.so root/lib/libsoft.so
	cp root/lib/liba.so root/lib/libcopy.so
	library arm-linux-gnueabihf- root/opt/.hidden/libb.so

	library arm-linux-gnueabihf- outside/libc.so
	ln -s "$PWD/outside" root/absolute
	ln -s ../outside/libc.so root/relative
	arm-linux-gnueabihf-objcopy --only-keep-debug outside/libc.so root/lib/libc.debug
	library arm-linux-gnueabihf- root/lib/modules/driver.ko -c
	library arm-linux-gnueabihf- root/lib/firmware/coprocessor.elf
	library arm-linux-gnueabihf- root/lib/libmips.so
	printf '\010' | dd of=root/lib/libmips.so bs=1 seek=18 conv=notrunc 2>/dev/null
	head -c 70 outside/libc.so >root/lib/libcut.so
	mkfifo root/pipe
	echo text >root/text

	prepares 3 2 2 0 -v
	equal "$(awk '$2 ~ /^\// { printf "%s:%d ", $2, ($1 > 0) }' out)" \
		'/lib/liba.so:1 /lib/libcopy.so:0 /opt/.hidden/libb.so:1 '
}

test_paths_choose_files_and_are_followed_as_the_board_would() {
	library arm-linux-gnueabihf- root/usr/lib/liba.so.1.2
	library arm-linux-gnueabihf- root/usr/lib/libb.so
	library arm-linux-gnueabihf- root/opt/app/libc.so
	ln -s /usr/lib root/lib
	ln -s ../../../../lib/liba.so.1.2 root/usr/lib/liba.so.1
	prepares 3 3 3 0
	prepares 2 2 0 1 -v /lib/liba.so.1 opt/ /opt/app
	has out ' /usr/lib/liba.so.1.2$'

	refused 1 'cannot read /bin/sh in root' prepare root /opt /bin/sh
	ln -s loop root/loop
	run 1 fieldprof prepare root /loop
	has err 'cannot resolve the path /loop in root'
	prepares 2 2 0 0 /lib/liba.so.1 /opt
}

test_the_list_of_paths_has_needed_libraries_first_and_then_the_order_given() {
	library aarch64-linux-gnu- root/lib/libmuch.so.1.2 -Wl,-soname,libmuch.so.1
	library aarch64-linux-gnu- root/lib/liblittle.so -Wl,-soname,liblittle.so
	library aarch64-linux-gnu- root/bin/a -Wl,--no-as-needed root/lib/libmuch.so.1.2
	library aarch64-linux-gnu- root/opt/b -Wl,--no-as-needed root/lib/lib*
	library aarch64-linux-gnu- root/opt/large
	head -c 100000 /dev/zero >>root/opt/large
	library aarch64-linux-gnu- "root/opt/two
lines"
	prepares 6 6 6 0 /opt /bin /lib
	equal "$(tr '\n' ' ' <$TABLES/.paths)" \
		'/lib/libmuch.so.1.2 /lib/liblittle.so /opt/b /opt/large /bin/a '
	prepares 1 1 0 5 /bin
	equal "$(cat $TABLES/.paths)" /bin/a
}

test_nothing_is_written_outside_the_tree() {
	library arm-linux-gnueabihf- root/lib/liba.so
	mkdir outside
	ln -s "$PWD/outside" root/usr
	prepares 1 1 1 0
	ls "root$PWD"/outside/lib/fieldprof/tables/*.table
	rm root/usr
	mkdir -p root/usr/lib/fieldprof
	ln -s "$PWD/outside" $TABLES
	refused 1 "cannot open $TABLES" prepare root
	equal "$(ls -A outside)" ''
}

test_tables_are_readable_and_trusted_whatever_the_umask() {
	library arm-linux-gnueabihf- root/lib/liba.so
	for mask in 000 077; do
		rm -rf root/usr
		umask $mask
		prepares 1 1 1 0
		equal "$(find root/usr -printf '%m ')" '755 755 755 755 644 644 '
	done
	chmod -R g+w $TABLES
	prepares 1 1 1 0
	equal "$(find $TABLES -printf '%m ')" '755 644 644 '
}

test_wrong_usage_and_a_tree_without_programs_are_explained() {
	refused 2 'name the folder' prepare
	refused 2 'name the folder' prepare ''
	run 1 fieldprof prepare root
	has err 'cannot open root: No such'
	touch rootfs.ext4
	refused 1 'rootfs.ext4 is not a folder' prepare rootfs.ext4
	mkdir root
	refused 1 'found no program or library in root' prepare root
	equal "$(ls -A root)" ''
}
