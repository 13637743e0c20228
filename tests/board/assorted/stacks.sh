# shellcheck shell=sh
# Debian's own programs, recorded at the default settings on a board that has no unwind tables yet.

top=$TESTS/..

# whole_stacks <LOADS: each line is a command, whose program names its recording.
whole_stacks() {
	debian=$("$top/boards/lab/assorted" "$BOARD")
	mkdir board
	cp -r "$debian"/* "$PROGRAMS/seed_urandom" board
	cat >board/loads
	printf '%s\n' 'scale = 800; 4 * a(1)' quit >board/data/pi.bc
	printf '%s\n' '/*!re2c' '([a-z\u0100-\u2000] | [0-9])* [ab] [^x]{8} { return 1; }' \
		'* { return 0; }' '*/' >board/data/words.re
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --timeout 1800 --dir board -- './seed_urandom && mv lib/* /lib &&
	while read -r load <&3; do
		eval "FIELDPROF_TABLES= PATH=$PWD/bin:$PATH fieldprof record -g -o ${load%% *}.data -- $load" >/dev/null || exit
	done 3<loads'
	while read -r name _; do
		"$TESTS/judge/stacks" "board/$name.data" >stacks
		"$TESTS/judge/judge.py" "$debian/bin" "$debian/lib" <stacks >verdict
		read -r samples whole _ wrong _ <verdict
		echo "$name: $samples samples, $whole% whole, $wrong wrong"
		verdicts="${verdicts:-1} && $samples >= 300 && $whole >= 99 && $wrong == 0"
	done <board/loads
	holds "$verdicts"
}

test_programs_in_c_have_whole_stacks() {
	whole_stacks <<'END'
jq -c '.[][:2000][] | with_entries(.key += "s")' data/iso_639-3.json
gawk '{ for (i = 1; i <= NF; i++) n[tolower($i)]++; gsub(/[a-z]+_/, "") } END { print asorti(n) }' data/library.py
bzip2 -c data/library.py
bc -lq data/pi.bc
END
}

test_programs_in_cxx_have_whole_stacks() {
	whole_stacks <<'END'
7zz a -mx=4 -txz -so none data/library.py
uncrustify -q -c /dev/null -l c -f data/headers.c
re2c -8 data/words.re
END
}

test_programs_in_go_have_whole_stacks() {
	whole_stacks <<'END'
fzf --filter 'def self' <data/library.py
shfmt -s $(yes data/bz* | head -n 120)
gojq -c '.[][] | with_entries(.key += "s")' data/iso_639-3.json
esbuild --minify --sourcemap --outdir=/tmp data/jquery.js data/iso_639-3.json
END
}

test_programs_in_rust_have_whole_stacks() {
	whole_stacks <<'END'
rg -j2 -io '\b\w+ing\b|[a-z]+_[a-z]+\(' data
batcat --color=always --paging=never -r :1500 data/jquery.js
hexyl --color=always -n 1000000 data/library.py
END
}

# On 32-bit ARM, fd has a function of 132 KB, which lies across the end of a table.
test_the_tables_of_each_program_have_rules_at_its_calls() {
	fieldprof doctor --sysroot "$("$top/boards/lab/assorted" "$BOARD")/bin" >out || :
	has out ' of 15 binaries'
	lacks out ' stacks +[0-9]'
}
