# shellcheck shell=sh
# Functions that were folded into one show that in their row, and ordinary aliases do not.
# shellcheck source=tests/cli/host/names_lib.sh
. "$TESTS/cli/host/names_lib.sh"

# twins NAME...: app.c, whose functions have the same code. Only really_hot runs.
twins() {
	{
		printf '__attribute__((noinline)) void %s(long n) { for (volatile long i = 0; i < n; i++); }\n' "$@"
		echo 'int main(void) { really_hot(100000000); }'
	} >app.c
}

# fold LINKER OUTPUT GCC_ARGUMENT...
fold() {
	command -v "ld.$1" >/dev/null || skip "there is no $1"
	fold_linker=$1
	shift
	tool gcc -O2 -fno-ipa-icf -ffunction-sections -fuse-ld="$fold_linker" -Wl,--icf=all,--build-id -o "$@"
}

# row_of FILE SYMBOL NAME
row_of() {
	frame_at "$1" "$2" "$PWD/$1"
	answers "$3"
}

test_a_row_has_the_names_that_lld_or_gold_folded() {
	twins aaa_never really_hot zzz_never hot
	for linker in lld gold; do
		fold $linker app app.c
		row_of app really_hot 'hot = aaa_never = zzz_never = really_hot'
		strip --strip-debug -R .comment app
		row_of app really_hot 'hot = aaa_never = zzz_never = really_hot'
	done
}

test_any_of_hundreds_of_names_finds_a_row_that_shows_four() {
	# shellcheck disable=SC2046 # a list
	twins $(seq -f 'f%g' 300) really_hot
	fold lld app -g app.c
	record 0 -- ./app
	for name in f1 f299 really_hot 'really_*' 'f1 = f2 = f3 = f4 = ...'; do
		csv --sort symbol --where "symbol=$name"
		equal "$(sed 1d out | cut -d, -f1)" 'f1 = f2 = f3 = f4 = ...'
	done
	run 0 fieldprof annotate really_hot
	has out 'f1 = f2 = f3 = f4 = \.\.\.'
	run 0 fieldprof diff --where symbol=really_hot fieldprof.data fieldprof.data
	has out 'f1 = f2 = f3 = f4 = \.\.\.'
}

test_gcc_folds_static_and_virtual_functions_under_any_linker() {
	cat >app.c <<-END
		static __attribute__((noinline)) int left(int n) { return n * n + 7; }
		static __attribute__((noinline)) int right(int n) __attribute__((alias("left")));
		int main(int n, char **words) { return left(n) + right(n + 1); }
	END
	tool gcc -O2 -o app app.c
	row_of app right 'left = right'
	echo 'struct A { virtual int f(); virtual int g(); };
		int A::f() { return 42; } int A::g() { return 42; } int main() {}' >app.cc
	tool g++ -O2 -o app app.cc
	row_of app _ZN1A1gEv 'A::f() = A::g()'
}

test_ordinary_aliases_keep_the_plain_name() {
	cat >lib.c <<-END
		int __libc_get(int n) { return n + 1; }
		int get(int) __attribute__((alias("__libc_get")));
		int _get(int) __attribute__((alias("__libc_get")));
		int seek(int n) { return n + 2; }
		int seek64(int) __attribute__((weak, alias("seek")));
		int old_put(int n) { return n + 3; }
		__asm__(".symver old_put, put@V1");
	END
	echo 'struct A { A(); ~A(); volatile int n; }; A::A() { n = 1; } A::~A() { n = 2; }' >class.cc
	echo 'V1 { global: *; };' >versions
	for linker in bfd gold lld; do
		tool gcc -O2 -fPIC -shared -fuse-ld=$linker -Wl,--version-script=versions -o lib.so lib.c class.cc
		for pair in get:get seek:seek 'old_put:put' '_ZN1AC2Ev:A::A()' '_ZN1AD2Ev:A::~A()'; do
			row_of lib.so "${pair%%:*}" "${pair#*:}"
		done
	done
}

test_an_ordinary_alias_finds_its_function_but_a_wildcard_does_not_see_it() {
	twins really_hot
	echo 'void __inner(long) __attribute__((alias("really_hot")));
		void also_really_hot(long) __attribute__((alias("really_hot")));' >>app.c
	tool gcc -O2 -fuse-ld=bfd -o app app.c
	record 0 -- ./app
	for name in __inner also_really_hot; do
		csv --sort symbol --where symbol=$name
		equal "$(sed 1d out | cut -d, -f1)" really_hot
		run 0 fieldprof annotate $name
	done
	fieldprof report --where 'symbol=__inn*' >out 2>err || true
	lacks out really_hot
}
