# shellcheck shell=sh
# Stacks whose return addresses are signed, on a CPU and a kernel that do sign them.
. "$TESTS/board/lib.sh"

top=$TESTS/..

# build NAME FLAG...
build() {
	name=$1
	shift
	mkdir -p "board/$name"
	aarch64-linux-gnu-gcc -O2 "$@" -o "board/$name/signed" "$TESTS/board/pauth/signed.c"
}

# check BUILD WAY FRAMES LEAST: so many percent of its stacks are whole, and none is other than the source says.
check() {
	# A signature is zero once in 128 times.
	holds "$(cat "board/$1/$2.signed") >= $3 - 3"
	fieldprof export --format folded --where context=user --sysroot "board/$1" \
		--sysroot /usr/aarch64-linux-gnu -o all "board/$1/$2" 2>/dev/null
	nests=$(printf ';nest%.0s' $(seq "$3"))
	grep -E ';(spin|caller|leaf) ' all >stacks
	grep -E "^signed;_start;[^[]*;main$nests(;[^n].*;handler)?;spin(;caller(;leaf)?)? " stacks >right
	equal "$(grep -vxFf right stacks | grep -v '^signed;.truncated.;')" ''
	echo "$1 $2: $(samples_of '') samples, $(share_of '^signed;_start')% whole"
	holds "$(share_of '^signed;_start') >= $4 && $(samples_of ';_start;.*;handler;.*leaf ') > 20"
}

# Without stored tables, a run so short is walked in copies. No copy holds the 40 KiB of the last.
test_signed_stacks_are_whole_by_copy_and_by_tables() {
	build standard -mbranch-protection=standard
	build b-key -mbranch-protection=pac-ret+leaf+b-key
	build retaa -mbranch-protection=pac-ret+leaf -march=armv8.3-a
	build bare -mbranch-protection=pac-ret+leaf+b-key -fno-asynchronous-unwind-tables -fno-unwind-tables
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --dir board -- 'export PADDING="$(printf %17000s)"
	record() { fieldprof record --source $1 -g -e cycles -c 50021 -o $name/$2 -- $name/signed $3 >$name/$2.signed; }
	for name in *; do
		FIELDPROF_TABLES= record kmod copy 6 && record perf perf 6 && record kmod tables 40 || exit
	done'
	for name in standard b-key retaa bare; do
		check $name copy 6 100
		check $name perf 6 100
		check $name tables 40 60
	done
}
