# shellcheck shell=sh
# The agent of FIELD_ONLY=1 on arm64. It works on the board, and the whole agent reads its results here.
# shellcheck source=tests/harness/go.sh
. "$TESTS/harness/go.sh"

top=$(realpath "$TESTS/..")
agent=build/$BOARD/fieldprof-field

build_agent() {
	MAKEFLAGS='' make -s -j"$(nproc)" -C "$top" BOARD="$BOARD" "$agent"
}

# on_board COMMAND: in ./board, where that agent is ./fieldprof.
on_board() {
	build_agent
	mkdir -p board
	aarch64-linux-gnu-strip -o board/fieldprof "$top/$agent"
	cp "$PROGRAMS/split" board
	"$top/boards/run" "$BOARD" --icount --dir board -- "set -e; rm /usr/bin/fieldprof; $1"
}

# build_sorter NAME PREFIX FLAG...: into board/NAME, stripped and static.
build_sorter() {
	command -v "${2}gcc" >/dev/null || skip "there is no ${2}gcc"
	output=board/$1 compiler=${2}gcc
	shift 2
	"$compiler" -O2 -s -static "$@" -o "$output" "$TESTS/programs/sorter.c" "$TESTS/programs/lib/sorting.c"
}

test_it_links_nothing_of_the_readers_and_no_foreign_decoder() {
	build_agent
	strings -a "$top/$agent" | grep -E '^agent/.*\.c$' >sources
	has sources '^agent/record/recorder.c$'
	lacks sources '^agent/(query/(query|stack_sums)|view/report|page/|exchange/export|symbol/symbolizer)'
	nm "$top/$agent" >symbols
	has symbols ' insn_set_arm$'
	lacks symbols ' (insn_set_powerpc|x86_rules_ops)$'
}

test_it_records_whole_stacks_of_arm64_arm_thumb_and_go() {
	mkdir board
	build_sorter arm64 aarch64-linux-gnu- -fomit-frame-pointer
	build_sorter arm arm-linux-gnueabihf- -marm
	build_sorter thumb arm-linux-gnueabihf- -mthumb
	go_build arm64 board/shares shares -ldflags='-s -w'
	# shellcheck disable=SC2016 # for the board
	on_board 'record() { ./fieldprof record -g -e cycles -c 100003 -o "$@"; }
		for name in arm64 arm thumb; do record $name.data -- ./$name 40; done
		record go.data -- ./shares 12'
	for name in arm64 arm thumb; do
		"$TESTS/judge/stacks" board/$name.data | "$TESTS/judge/judge.py" board >verdict
		read -r samples whole _ wrong _ <verdict
		echo "$name: $samples samples, $whole% whole, $wrong wrong"
		holds "$samples >= 500 && $whole >= 99 && $wrong == 0"
	done
	has_shares board/go.data board 5
}

test_it_counts_collects_marks_and_checks_the_board() {
	# shellcheck disable=SC2016 # for the board
	on_board './fieldprof --help >help
		./fieldprof doctor >doctor
		./fieldprof stat --format csv -o counts -e cycles,INST_RETIRED -M IPC -- ./split 100
		./fieldprof collect --dir d &
		./split 2000
		./fieldprof mark --dir d dropout
		sleep 6
		kill $!
		wait $!
		./fieldprof status --dir d --format csv >status
		./fieldprof status --dir d --marks >marks'
	cd board || return
	equal "$(sed -n 's/^  \([a-z]*\) .*/\1/p' help | xargs)" 'doctor record stat collect mark status export'
	has help 'This is the field build'
	equal "$(tail -n 1 doctor)" '0 faults, 0 warnings'
	near "$(value INST_RETIRED) / $(value cycles)" 1 0.01
	near "$(value IPC)" 1 0.01
	holds "$(column_sum status samples) >= 500 && $(column_sum status lost_samples) == 0"
	has marks '^mark .* manual +dropout$'
	lacks marks '^unclean|^open'
	fieldprof report --where mark=dropout --sort symbol --sysroot . d | has - '% +sixty'
}

test_doctor_leaves_a_firmware_to_the_full_build() {
	mkdir -p board/rootfs
	run 2 on_board './fieldprof doctor --sysroot rootfs'
	has err 'this is the field build: --sysroot needs the full one'
}
