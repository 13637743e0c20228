# shellcheck shell=sh
# A kernel with KASLR and no KALLSYMS is named here, as the toolchain's addr2line names it.

top=$TESTS/..
# shellcheck source=boards/qemu-small/board.conf
. "$top/boards/$BOARD/board.conf"
tree=$("$top/boards/lab/kernel" "$BOARD")

# record ARGUMENTS [BEFORE]: into board/fieldprof.data.
record() {
	mkdir board host
	cp "$MODULES"/*.ko host
	cp host/*.ko "$PROGRAMS/seed_urandom" board
	"$top/boards/run" "$BOARD" --icount --dir board -- "set -e; ./seed_urandom; ${2-}
		fieldprof record -F 10000 $1" 2>notes
}

record_random_numbers() {
	record "${1-} -- dd if=/dev/urandom of=/dev/null bs=4k count=1024" "${2-}"
}

# report KEY OPTION...: leaves the table in ./out.
report() {
	run 0 fieldprof report --format csv --sort "$@" board/fieldprof.data
}

# Adds up lines of "name count".
add_up() {
	awk '{ sum[$1] += $2 } END { for (name in sum) print name, sum[name] }' | sort
}

# Prints "name samples" from ./out. addr2line has no offsets, and tells no namesakes apart.
rows_as_addr2line() {
	awk -F, 'NR > 1 { sub(/.*\+0x.*/, "??", $1); sub(/[@#].*/, "", $1); print $1, $2 }' out
}

# The same, with "parse.isra.0" as "parse".
source_functions() {
	rows_as_addr2line | awk '{ sub(/\..*/, "", $1); print }' | add_up
}

# agrees_with_addr2line DSO FILE BASE 'ADDR2LINE OPTIONS' REPORT_OPTION...
#
# With no files the report has a row for each offset from BASE, which addr2line then names.
agrees_with_addr2line() {
	dso=$1 file=$2 base=$3 options=$4
	shift 4
	report symbol --where "dso=$dso"
	sed -n 's/^[^,]*+0x\([0-9a-f]*\),\([0-9]*\),.*/\1 \2/p' out >offsets
	holds "$(wc -l <offsets) >= 2"
	# shellcheck disable=SC2086 # a list
	perl -ne 'use integer; printf "%x\n", hex("'"$base"'") + hex((split)[0])' offsets |
		"${CROSS_COMPILE}addr2line" -a -f -i $options -e "$file" |
		awk '/^0x/ { if (NR > 1) print name, line; n = 0; next }
			++n % 2 { name = $1 }
			n == 2 { line = $1; sub(".*/", "", line); sub(/^\?\?.*/, "??", line) }
			END { print name, line }' | paste -d' ' - offsets >expected

	report symbol --where "dso=$dso" "$@"
	equal "$(source_functions)" \
		"$(awk '{ sub(/\..*/, "", $1); print $1, $4 }' expected | add_up)"
	report srcline --where "dso=$dso" "$@"
	equal "$(rows_as_addr2line | add_up)" \
		"$(awk '{ print $2, $4 }' expected | add_up)"
}

test_names_and_lines_of_the_kernel_come_from_vmlinux_or_system_map() {
	record_random_numbers
	has notes 'no names.* -k vmlinux'
	agrees_with_addr2line '[kernel]' "$tree/vmlinux" \
		"$(sed -n 's/ T schedule$//p' "$tree/System.map")" '' -k "$tree/vmlinux"
	report symbol -k "$tree/vmlinux"
	holds "$(cell out chacha_permute cycles:percent) > 40"
	source_functions >from_vmlinux
	report symbol -k "$tree/System.map"
	equal "$(source_functions)" "$(cat from_vmlinux)"
}

test_names_and_lines_of_modules_come_from_a_sysroot() {
	record '-a -- sh -c "echo 100 >/sys/module/burner/parameters/spin_ms; rmmod burner
		insmod latecomer.ko init_ms=300; echo 100 >/sys/module/latecomer/parameters/spin_ms"' \
		'insmod burner.ko'
	agrees_with_addr2line '[burner]' host/burner.ko 0 '-j .text' --sysroot host
	report dso,symbol --sysroot host
	near "$(cell out '[burner],burner_spin' cycles:percent)" 20 4
	near "$(cell out '[latecomer],latecomer_init' cycles:percent)" 60 8
	near "$(cell out '[latecomer],latecomer_spin' cycles:percent)" 20 4

	of_another_build host/burner.ko burner.ko
	mv burner.ko host
	report dso,symbol --sysroot host
	lacks out burner_spin
	has err 'burner\.ko'
}

# of_another_build FILE COPY: the copy differs only in its build ID.
of_another_build() {
	id=$("${CROSS_COMPILE}readelf" -n "$1" | sed -n 's/.*Build ID: //p')
	ID=$id perl -0777 -pe 'my $id = pack "H*", $ENV{ID}; s/\Q$id\E/~$id/e' "$1" >"$2"
}

test_names_never_come_from_the_vmlinux_of_another_build() {
	record_random_numbers
	of_another_build "$tree/vmlinux" other-vmlinux
	report symbol -k other-vmlinux
	lacks out chacha
	has out '^\[kernel\].*\+0x'
	has err other-vmlinux
}

test_names_are_not_guessed_if_nothing_told_where_the_kernel_ran() {
	record_random_numbers '--source perf' 'rmmod fieldprof'
	has notes 'If the kernel uses KASLR.* fieldprof.ko'
	for file in vmlinux System.map; do
		report symbol --where 'dso=[kernel]' -k "$tree/$file"
		equal "$(sed 1d out | grep -vc '+0x')" 0
		has out '\+0x'
		has err 'random address'
	done
}
