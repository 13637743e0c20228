# shellcheck shell=sh
# fieldprof_mark.h, as an application's compiler sees it.

test_the_header_stands_alone_in_strict_c_and_cpp() {
	cp "$TESTS/../shared/fieldprof_mark.h" .
	cat >app.c <<-'END'
		#include "fieldprof_mark.h"
		static struct fieldprof_marker marker;
		int main(void)
		{
			if (fieldprof_mark(&marker, "closed") != -EBADF || fieldprof_mark_open(&marker, "none"))
				return 1;
			if (fieldprof_mark(&marker, "text") != -ESRCH || fieldprof_mark(&marker, NULL) != -EINVAL)
				return 2;
			fieldprof_mark_close(&marker);
			return fieldprof_mark(&marker, "closed") == -EBADF ? 0 : 3;
		}
	END
	for compiler in 'gcc -std=c99' 'g++ -std=c++98 -xc++' 'g++ -std=c++20 -xc++' 'musl-gcc -std=c11'; do
		command -v "${compiler%% *}" >/dev/null || continue
		$compiler -O2 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wcast-qual -Werror -o app app.c
		./app
	done
}
