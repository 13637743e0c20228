# shellcheck shell=sh
# Functions that share a name. Each is given as many samples as tell it from the others.
# shellcheck source=tests/cli/host/names_lib.sh
. "$TESTS/cli/host/names_lib.sh"

# unit FILE ATTRIBUTES ENTRY ROUNDS: its own work() runs for so many millions of rounds.
unit() {
	mkdir -p "$(dirname "$1")"
	cat >"$1" <<-END
		$2 void work(long rounds) { for (volatile long i = 0; i < rounds; i++); }
		void $3(void) { work(${4}000000); __asm__(""); }
	END
}

APART='static __attribute__((noipa))'

# link OUTPUT GCC_ARGUMENT...
link() {
	mkdir -p "$(dirname "$1")"
	echo '__attribute__((weak)) void one(void), two(void), three(void);
		int main(void) { if (one) one(); if (two) two(); if (three) three(); }' >main.c
	tool gcc -O2 -o "$@" main.c
}

# named FILE PATTERN NAME...: the symbols that match, in the order of their addresses.
named() {
	tool nm -n "$1" | awk -v pattern="^$2\$" '$3 ~ pattern { print $1 }' | frames "$1" "$PWD/$1"
	shift 2
	ask
	is out "$@"
}

test_static_functions_have_their_files_and_a_global_one_its_bare_name() {
	unit a.c "$APART" one 1
	unit b.c "$APART" two 2
	unit c.c '__attribute__((noipa))' three 3
	for cross in '' aarch64-linux-gnu- arm-linux-gnueabihf- powerpc-linux-gnu-; do
		link app a.c b.c c.c
		named app work work@a.c work@b.c work
		link lib.so -shared -fPIC -fvisibility=hidden a.c b.c c.c
		named lib.so work work@a.c work@b.c work
		link app a.c
		named app work work
	done
}

test_they_are_numbered_where_files_do_not_tell_them_apart() {
	unit spi/core.c "$APART" one 1
	unit usb/core.c "$APART" two 2
	unit c.c "$APART" three 3
	link app spi/core.c usb/core.c c.c
	named app work 'work@core.c#1/2' 'work@core.c#2/2' work@c.c
	strip --strip-debug app
	named app work 'work#1/3' 'work#2/3' 'work#3/3'
	link app -g -flto spi/core.c usb/core.c
	named app 'work.lto_priv.0' work.lto_priv.0
}

test_parts_and_copies_count_as_their_own_function() {
	unit a.c 'static __attribute__((noinline))' one 1
	unit b.c "$APART" two 2
	cat >c.c <<-'END'
		__attribute__((cold)) void abort(void);
		__attribute__((noipa)) void work(long n) { if (n == 7) abort(); __asm__(""); }
	END
	link app -g a.c b.c c.c
	named app 'work.*' work work@a.c work@b.c work
	nm app | has - 'work\.constprop'
	link app -g c.c
	named app 'work.*' work work
}

test_cxx_functions_are_told_apart_by_what_they_demangle_to() {
	unit a.cc "$APART" one 1
	unit b.cc '__attribute__((noipa))' two 2
	link app a.cc b.cc
	named app '_ZL?4workl' 'work(long)@a.cc' 'work(long)'
}

# record_app OUTPUT GCC_ARGUMENT...: into OUTPUT.data.
record_app() {
	build=$1
	shift
	link "$build/app" "$@"
	record 0 -g -o "$build.data" -- "$build/app"
}

test_every_view_has_both() {
	unit a.c "$APART" one 30
	unit b.c "$APART" two 90
	record_app v1 -g a.c b.c
	csv --sort symbol v1.data
	first=$(cell out work@a.c $TIMER:samples) second=$(cell out work@b.c $TIMER:samples)
	holds "$first > 0 && $second > 0"
	csv --sort dso --where symbol=work v1.data
	equal "$(cell out app $TIMER:samples)" $((first + second))
	csv --sort dso --where symbol=work@b.c v1.data
	equal "$(cell out app $TIMER:samples)" "$second"
	csv --sort srcline v1.data
	holds "$first == $(cell out a.c:1 $TIMER:samples) && $second == $(cell out b.c:1 $TIMER:samples)"

	fieldprof export --format folded --no-inline v1.data >stacks
	has stacks ';one;work@a\.c [0-9]+$'
	has stacks ';two;work@b\.c [0-9]+$'
	lacks stacks 'one;work@b|two;work@a|;work '
	fieldprof report --children -g callee v1.data >tree
	fieldprof export --format html -o page v1.data
	fieldprof export --format pprof v1.data | gunzip | strings >protobuf
	fieldprof annotate work v1.data >listing
	for view in tree page protobuf listing; do
		has $view 'work@a\.c'
		has $view 'work@b\.c'
	done
	fieldprof annotate work@b.c v1.data >listing
	has listing 'work@b\.c'
	lacks listing 'work@a\.c'
}

test_inlined_ones_are_told_apart_and_one_from_a_header_is_not() {
	inlined='static inline __attribute__((always_inline))'
	unit a.c "$inlined" one 30
	unit sub/b.c "$inlined" two 30
	record_app v1 -g a.c sub/b.c
	fieldprof export --format folded v1.data >stacks
	has stacks ';one;work@a\.c [0-9]+$'
	has stacks ';two;work@b\.c [0-9]+$'

	head -n 1 a.c >work.h
	sed -i '1c #include "work.h"' a.c
	sed -i '1c #include "../work.h"' sub/b.c
	record_app v2 -g a.c sub/b.c
	fieldprof export --format folded v2.data >stacks
	has stacks ';one;work [0-9]+$'
	has stacks ';two;work [0-9]+$'
}

# paired OLD NEW ROW...: the rows of work(), each with a + or a 0 for the samples of either side.
paired() {
	run 0 fieldprof diff --format csv --sort symbol "$1.data" "$2.data"
	shift 2
	equal "$(awk -F, '/^work/ { print $1, ($3 ? "+" : 0) ($4 ? "+" : 0) }' out | LC_ALL=C sort)" \
		"$(printf '%s\n' "$@")"
}

test_diff_pairs_them_by_file_whatever_the_order_and_the_company() {
	unit a.c "$APART" one 30
	unit b.c "$APART" two 30
	record_app alone b.c
	record_app both a.c b.c
	record_app swapped b.c a.c
	paired both swapped 'work@a.c ++' 'work@b.c ++'
	paired alone both 'work@a.c 0+' 'work@b.c ++'
	paired both alone 'work@a.c +0' 'work@b.c ++'
	run 0 fieldprof diff --format csv --sort symbol --where symbol=work@b.c alone.data both.data
	has out '^work@b\.c,[^,]*,[1-9][0-9]*,[1-9]'

	strip --strip-debug swapped/app
	paired both swapped 'work ++'
}

test_diff_adds_up_those_that_only_the_order_of_linking_tells_apart() {
	unit spi/core.c "$APART" one 60
	unit usb/core.c "$APART" two 10
	record_app first spi/core.c usb/core.c
	record_app second usb/core.c spi/core.c
	paired first second 'work@core.c ++'
	paired first first 'work@core.c#1/2 ++' 'work@core.c#2/2 ++'
}

test_diff_pairs_numbers_only_if_there_are_as_many() {
	folded old '-e cycles' '[kernel]`show#1/2 10' '[kernel]`show#2/2 30' '[kernel]`work#2/2 5'
	folded new '-e cycles' '[kernel]`show#1/2 20' '[kernel]`show#2/2 40' '[kernel]`work#3/3 5'
	paired old new 'work ++'
	has out '^show#1/2,cycles,10,20,'
	has out '^show#2/2,cycles,30,40,'
}
