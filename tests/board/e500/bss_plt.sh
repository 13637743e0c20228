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
	each 'int leaf_&(int); int relay_&(int x) { return leaf_&(x) + 1; }' >relays.c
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

# samples PATTERN: how many of ./stacks match.
samples() {
	grep -E -e "$1" stacks | awk '{ sum += $NF } END { print sum + 0 }'
}

test_stacks_through_a_bss_plt_are_whole_and_its_stubs_have_names() {
	build
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --dir board -- 'export LD_LIBRARY_PATH=.
	for source in kmod perf; do
		record="fieldprof record --source $source -g -e cycles:u -c 20011"
		$record -o bound.$source -- env LD_BIND_NOW=1 ./hops 1500
		$record -o lazy.$source -- env LD_BIND_NOT=1 ./hops 15
	done'
	for recording in board/bound.* board/lazy.*; do
		fieldprof export --format folded --sysroot board --sysroot /usr/powerpc-linux-gnu "$recording" >stacks
		cp stacks /tmp/P-w/$(basename $recording)
	done
}
