# SPDX-License-Identifier: GPL-2.0
# Writes C whose functions, named by "prefix", have frames of different sizes and cold parts that
# never return.

BEGIN {
	print "int work(int *, int);"
	print "__attribute__((cold)) void warn(int);"
	print "__attribute__((cold, noreturn)) void fail(int);"
	for (f = 0; f < 24; f++) {
		if (f % 8 == 4)
			print "__attribute__((cold)) void " prefix "_quit" f "(int n) { warn(n); fail(n); }"
		print "int " prefix f "(int n) { int local[" (4 + 4 * f) "];"
		print "for (int i = 0; i < n; i++) n += work(local, i) * work(local, n);"
		print "if (work(local, n)) { " (f % 3 ? "" : "warn(n); ") (f % 5 ? "fail(n);" : "n++;") " }"
		print "return work(local, n) + work(local, 1) + n; }"
	}
}
