# shellcheck shell=sh
# Stacks through Debian's C++ library, which 32-bit ARM describes with EXIDX tables.

top=$TESTS/..

write_program() {
	cat >printer.cc <<'END'
#include <ostream>

class Sink : public std::streambuf {
	volatile unsigned sum = 0;

	int_type overflow(int_type c) override
	{
		for (int i = 0; i < c % 23; i++)
			sum += i;
		return c;
	}
};

__attribute__((noipa)) static bool print_round(std::ostream &out, long round)
{
	return (out << round << " and " << round * 7919 << '\n').good();
}

int main()
{
	Sink sink;
	std::ostream out(&sink);

	for (long round = 0; round < 60000; round++)
		if (!print_round(out, round))
			return 1;
}
END
}

test_stacks_pass_through_the_cxx_library() {
	cross=arm-linux-gnueabihf
	write_program
	mkdir host board
	$cross-g++ -O2 -g -o host/printer printer.cc
	$cross-strip -o board/printer host/printer
	cp /usr/$cross/lib/libstdc++.so.6 board
	"$top/boards/run" "$BOARD" --icount --dir board -- \
		'LD_LIBRARY_PATH=. fieldprof record -g -e cycles -c 100003 -- ./printer'
	fieldprof export --format folded --no-inline --sysroot host --sysroot /usr/$cross \
		--where context=user board/fieldprof.data >stacks

	# Only the library lies between the program's own two functions.
	grep -E ';Sink::overflow\(int\) [0-9]+$' stacks | awk '
		{ all += $NF }
		/;main;print_round\([^;]*\);((std::|libstdc\+\+)[^;]*;)+Sink::/ { exact += $NF; next }
		!/\[truncated\]/ { wrong += $NF; print "wrong: " $0 >"/dev/stderr" }
		END { print all, 100 * exact / all, wrong + 0 }' >verdict
	read -r samples exact wrong <verdict
	echo "$samples samples, $exact% exact, $wrong wrong"
	holds "$samples >= 500 && $exact >= 95 && $wrong == 0"
}
