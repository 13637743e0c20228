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

test_stacks_through_a_bss_plt_are_whole_and_its_stubs_have_names() {
	build
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --dir board -- 'export LD_LIBRARY_PATH=.
	for source in kmod perf; do
		record="fieldprof record --source $source -g -e cycles:u -c 70001"
		$record -o bound.$source -- env LD_BIND_NOW=1 ./hops 4000
		$record -o lazy.$source -- env LD_BIND_NOT=1 ./hops 20
	done'
	binder=';ld\.so\.1\+[;ldso.+x0-9a-f]+'
	# A stub, its target, or the GOT's blrl or the PLT's header, which have no names.
	in_relay=';leaf_\2(@plt)?|;librelays\.so\+0x[^;]+'
	for recording in board/bound.* board/lazy.*; do
		fieldprof export --format folded --sysroot board "$recording" 2>err |
			sed -nE '/^hops;/ { s/;\[kernel[^ ]*//; p }' >stacks
		# The first samples may come before their tables.
		holds "$(percent 'truncated|anon|unknown') < 1"
		sed -nE 's/.*;main([; ])/main\1/p' stacks >below_main
		grep -Ev "^main(;hop_[0-9]+|;relay_[0-9]+@plt|;hops\+0x[^;]+|$binder|;relay_([0-9]+)($binder|$in_relay)?)? " \
			below_main >impossible || true
		equal "$(head impossible)" ""
		case $recording in
		*bound*)
			# Each stub is one of about twenty instructions. The last ones lie in anonymous memory.
			holds "$(percent 'relay_[0-9]+@plt') > 2 && $(percent 'leaf_[0-9]+@plt') > 2"
			holds "$(percent ';librelays[^;]*$') > 1"
			holds "$(grep -o 'relay_[0-9]*@plt' stacks | sort -u | wc -l) > 20"
			;;
		*) holds "$(percent ';main;ld\.so') > 30 && $(percent ';relay_[0-9]+;ld\.so') > 30" ;;
		esac
	done
}
