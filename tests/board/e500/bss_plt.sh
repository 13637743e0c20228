# shellcheck shell=sh
# Programs linked as older e500 toolchains do: the loader writes the PLT into .bss, and the GOT has a blrl.

top=$TESTS/..
# Enough for each PLT to go on past the last page of its file, into anonymous memory.
FUNCTIONS=1200

# each TEXT: repeats it, with a number in place of each N.
each() {
	seq $FUNCTIONS | sed "s/.*/$1/"
}

cross_gcc() {
	powerpc-linux-gnu-gcc -O2 -mbss-plt -Wl,--bss-plt,--no-warn-rwx-segments,-z,norelro -Lboard -Wl,-rpath-link,board "$@"
}

# main() calls hop_N(), which jumps to one library's relay_N(), which calls the other's leaf_N().
build() {
	mkdir board
	each 'int leaf_&(int x) { return x + &; }' >leaves.c
	each 'int step, leaf_&(int); int relay_&(int x) { return leaf_&(x) + step; }' >relays.c
	{
		each 'int relay_&(int); __attribute__((noinline)) int hop_&(int x) { return relay_&(x ^ 1); }'
		echo 'int atoi(const char *); int main(int x, char **argv) { for (int i = atoi(argv[1]); i--;) {'
		each 'x = hop_&(x);'
		echo '} return 0; }'
	} >hops.c
	cross_gcc -O0 -fpic -shared -o board/libleaves.so leaves.c
	cross_gcc -O1 -fpic -shared -o board/librelays.so relays.c -lleaves
	cross_gcc -O1 -foptimize-sibling-calls -fno-pie -no-pie -o board/hops hops.c -lrelays
}

# percent PATTERN: of the samples in ./stacks, those that match.
percent() {
	pattern=$1 awk '{ all += $NF } $1 ~ ENVIRON["pattern"] { some += $NF } END { print 100 * some / all }' stacks
}

# Those where one of the generated functions, or its stub, lies below another frame than its caller.
impossible_stacks() {
	grep -v truncated stacks | awk -F '[; ]' '{
		for (i = 2; i < NF; i++) {
			split($i, name, /[_@]/)
			caller = name[1] == "leaf" ? "relay_" name[2] : name[1] ~ /^(hop|relay)$/ ? "main" : $(i - 1)
			if ($(i - 1) != caller || ($i ~ /^ld\.so/ && $(i - 1) ~ /^(hop|leaf)_|@plt/))
				print
		}
	}'
}

test_stacks_through_a_bss_plt_are_whole_and_its_stubs_have_names() {
	build
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --dir board -- 'export LD_LIBRARY_PATH=.
	for source in kmod perf; do
		record="fieldprof record --source $source -g -e cycles:u -c 70001"
		$record -o bound.$source -- env LD_BIND_NOW=1 ./hops 3000
		$record -o lazy.$source -- env LD_BIND_NOT=1 ./hops 20
	done'
	for recording in board/bound.* board/lazy.*; do
		fieldprof export --format folded --sysroot board "$recording" 2>err | grep '^hops;' >stacks
		# The first samples may come before their tables.
		holds "$(percent 'truncated|anon|unknown') < 1"
		equal "$(impossible_stacks | head)" ""
		case $recording in
		*bound*)
			# Each stub, and the blrl, is one of about thirty instructions.
			holds "$(percent ';relay_[0-9]+@plt') > 0.5 && $(percent ';leaf_[0-9]+@plt') > 0.5"
			holds "$(percent ';relay_[0-9]+;(librelays|_GLOBAL)') > 0.5"
			;;
		*) holds "$(percent ';main;ld\.so') > 25 && $(percent ';relay_[0-9]+;ld\.so') > 25" ;;
		esac
	done
}
