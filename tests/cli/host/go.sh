# shellcheck shell=sh
# Go programs: their rules, names, lines and identity against Go's own tools, and stacks on x86-64.
# shellcheck source=tests/cli/host/names_lib.sh
. "$TESTS/cli/host/names_lib.sh"
# shellcheck source=tests/harness/go.sh
. "$TESTS/harness/go.sh"

needs_x86_64() {
	[ "$(uname -m)" = x86_64 ] || skip "this machine is no x86-64"
}

record() {
	recording=$1
	shift
	run 0 fieldprof record -g -e cpu-clock -c 200003 -o "$recording" -- "$@"
}

# without_sections FILE COPY: as sstrip leaves it.
without_sections() {
	cp "$1" "$2"
	case $(readelf -h "$1") in *ELF64*) word=8 count_at=60 ;; *) word=4 count_at=48 ;; esac
	head -c 4 /dev/zero | dd of="$2" bs=1 seek=$count_at conv=notrunc status=none
	head -c $word /dev/zero | dd of="$2" bs=1 seek=$((24 + 2 * word)) conv=notrunc status=none
}

# In assembly, .debug_frame misses some changes of sp, and takes the link register to be at sp.
# has_gos_rules FILE COPY
has_gos_rules() {
	table_dump "$2" | "$TESTS/judge/go_frames.py" "$1" >compared
	places=$(head -n 1 compared)
	holds "$places > 80000 && $(grep -c '^no-rule' compared) < $places / 300"
	equal "$(grep -E '^(different|no-rule) .*\.go ' compared)" ''
	equal "$(grep '^different' compared | cut -d ' ' -f 2 | sort -u |
		grep -Ev 'rt0|gcWriteBarrier|[cC]all[0-9]+$|callCgo|sigreturn|panicBounds|panicExtend')" ''
}

# has_gos_lines FILE COPY: at addresses all over the Go code. Leaves ./out.
has_gos_lines() {
	start=$(go tool nm "$1" | awk '$3 == "runtime.text" { print $1 }')
	end=$(go tool nm "$1" | awk '$3 == "main.main" { print $1 }')
	seq $((0x$start)) 292 $((0x$end)) | xargs printf '%x\n' >addresses
	go tool addr2line "$1" <addresses | paste - - | sed 's|\t.*/|\t|' >expected
	place "$2" root/usr/bin/app
	frames "$2" <addresses
	run 0 name_frames_small -s root -l <frames
	# The function is the last of the inlined ones, and the line is that of the first.
	awk '{ sub(/\.abi(0|internal)$/, "", $(NF - 1)); print $(NF - 1) "\t" $2 }' out | paste expected - |
		awk -F '\t' '$2 !~ /:(-1|0)$/ && $1 !~ /[ [?]/ && $3 !~ /#/ { print $1 == $3 && $2 == $4 ? "same" : $0 }' >compared
	holds "$(grep -c '^same$' compared) > 1000"
	equal "$(grep -v '^same$' compared)" ''
}

test_rules_and_lines_are_gos_own_without_symbols_or_sections() {
	for arch in amd64 arm arm64; do
		go_build $arch app runtime_mix
		"$(binutils_for $arch)strip" -o stripped app
		without_sections stripped bare
		has_gos_rules app bare
		has_gos_lines app bare
	done
}

test_inlined_calls_are_those_of_the_dwarf() {
	go_build arm64 app runtime_mix
	cross=aarch64-linux-gnu-
	mkdir -p root/usr/bin
	tool strip -o root/usr/bin/app app
	tool objdump -d --disassemble=main.spin app | sed -n 's/^ *\([0-9a-f]*\):.*\(mul\|madd\|lsr\).*/\1/p' >addresses
	frames app <addresses
	run 0 name_frames_small -s root -l <frames
	has out '^main.mix runtime_mix.go:[0-9]+ .*main.mixTwice runtime_mix.go:[0-9]+ .*main.spin runtime_mix.go:'
	equal "$(grep -Eo 'runtime_mix.go:[0-9]+' out)" \
		"$(tool addr2line -i -e app <addresses | grep -Eo 'runtime_mix.go:[0-9]+')"
}

# lld has the addresses in relocations alone, and gold for arm64 has wrong ones beside them.
test_the_tables_are_found_however_the_file_was_linked() {
	needs_x86_64
	go_build amd64 pie runtime_mix -buildmode=pie -ldflags=-buildid=
	go_build amd64 library with_c -buildmode=c-shared
	go_build amd64 lld with_c -buildmode=pie -ldflags=-extldflags=-fuse-ld=lld
	CGO_ENABLED=1 CC=aarch64-linux-gnu-gcc go_build arm64 gold with_c -buildmode=pie \
		-ldflags=-extldflags=-fuse-ld=gold
	mkdir -p root/usr/bin
	for name in pie library lld gold; do
		case $name in gold) cross=aarch64-linux-gnu- entry='0 0 1' ;; *) entry='8 0 -8' ;; esac
		tool strip -o stripped $name
		without_sections stripped root/usr/bin/app
		frame_at $name main.spin
		ask -s root -l
		has out '^main.spin [a-z_]*.go:[0-9]+$'
		table_dump root/usr/bin/app >rules
		has rules "^$(address_of $name main.spin | sed 's/^0*//') rule 2 0 $entry 3 "
	done
}

test_a_go_program_that_a_file_holds_as_data_is_not_taken_for_its_own() {
	go_build amd64 inner runtime_mix
	printf 'package main\nimport _ "embed"\n//go:embed inner\nvar data []byte\nfunc main() { println(data[len(data)/2]) }\n' >outer.go
	GO111MODULE=off GOARCH=amd64 go build outer.go
	without_sections outer bare
	has_gos_lines outer bare
}

test_strip_keeps_the_identity_and_another_build_has_another() {
	for flags in -buildid= '-B 0x0123456789abcdef' ''; do
		for arch in amd64 arm arm64; do
			go_build $arch app shares -ldflags="$flags"
			"$(binutils_for $arch)strip" -o stripped app
			without_sections app other
			without_sections stripped bare
			for copy in stripped other bare; do
				equal "$(name_frames -i $copy)" "$(name_frames -i app)"
			done
		done
	done
	{ echo && cat "$TESTS/programs/go/shares.go"; } >shares.go
	GO111MODULE=off GOARCH=arm64 go build -o moved shares.go
	[ "$(name_frames -i moved)" != "$(name_frames -i app)" ] || fail "its lines differ"
}

test_a_file_is_also_found_by_the_hash_of_all_its_first_segment() {
	go_build arm64 root/elsewhere shares
	# From Go 1.24 on it has a GNU build ID, and is then found by its name alone.
	if readelf -n root/elsewhere | grep -q NT_GNU_BUILD_ID; then cp root/elsewhere root/app; fi
	identity=$(python3 -c '
import struct, sys
data = open(sys.argv[1], "rb").read()
headers_end = 64 + 56 * data[56]
segments = [struct.unpack_from("<IIQQQQ", data, at) for at in range(64, headers_end, 56)]
code = next(data[headers_end:size] for kind, flags, _, _, _, size in segments if kind == 1 and flags & 1)
value = 0xcbf29ce484222325
for byte in code:
    value = (value ^ byte) * 0x100000001b3 % 2 ** 64
print(f"code-{value:016x}{len(code):08x}")' root/elsewhere)
	cross=aarch64-linux-gnu-
	frame_at root/elsewhere main.hotA
	sed -i "s/code-[0-9a-f]*/$identity/" frames
	ask -s root
	equal "$(cat out)" main.hotA
}

test_shares_are_right_and_annotate_shows_the_hot_line() {
	needs_x86_64
	build_shares amd64 root
	for name in plain stripped bare; do
		record $name.data root/$name 300
		has_shares $name.data root 10
	done
	run 0 fieldprof annotate main.hotA bare.data
	has out '% +shares.go:15 +x = x\*1000003 \+ 1'
	has out imul
}

test_the_runtimes_own_work_has_whole_stacks() {
	needs_x86_64
	go_build amd64 mix runtime_mix -ldflags='-s -w'
	record mix.data ./mix 150
	has_mixed_stacks mix.data .
	holds "$(percent_of truncated) < 2"
}

test_go_in_a_c_programs_library_is_walked_on_both_stacks() {
	needs_x86_64
	go_build amd64 libgo.so with_c -buildmode=c-shared
	echo 'void run(int); int main(void) { run(1000); }' | gcc -o app -xc - -L. -lgo -Wl,-rpath,"$PWD"
	record app.data ./app
	fieldprof export --format folded app.data >stacks
	holds "$(percent_of '^app;runtime.asmcgocall;[^ ]*work_in_c;churn') > 10"
	holds "$(percent_of '^app;runtime.cgocallback;[^ ]*;main.callback;main.spin') > 10"
	holds "$(percent_of truncated) < 2"
}
