# SPDX-License-Identifier: GPL-2.0
# Writes C that has the shapes of code that an unwinder finds hard, mixed by the number "seed".
# The last function is an interpreter of "cases" computed gotos, with a switch in each.

# The same numbers from any awk.
function below(limit) {
	seed = (seed * 75 + 74) % 65537
	return seed % limit
}

function statement(  kind, slot) {
	kind = below(8)
	slot = "s[" below(200) "]"
	if (kind == 0)
		return "if (" slot " == " below(99) ") fail(n);"
	if (kind == 1)
		return "n += work(" slot ", n);"
	if (kind == 2)
		return slot " ^= " (100000 + below(60000) * 9973) ";"
	if (kind == 3)
		return "for (int i = 0; i < n; i++) " slot " += work(i, " below(9) ");"
	if (kind == 4)
		return "if (n > " slot ") n = helpers[" below(9) "](s, n);"
	if (kind == 5)
		return "total += " slot ";"
	return slot " = n * s[" below(200) "] + " below(999) ";"
}

function choice(count,  i, text) {
	text = "switch (s[" below(200) "]) {"
	for (i = 0; i < count; i++)
		text = text " case " i ": " statement() (below(4) ? " break;" : "")
	return text " break; default: " (below(5) ? "n++;" : "__builtin_unreachable();") " }"
}

function helper(name,  kind) {
	kind = below(6)
	print "static int " name "(int *s, int n) {"
	if (kind == 0)
		print "if (!n) return 0;"
	if (kind == 1)
		print "if (n > 9) s = pass(__builtin_alloca(n));"
	if (kind == 2)
		print "int local[" (1 + below(60)) "]; pass(local);"
	print kind == 3 ? choice(5 + below(9)) : statement() statement()
	print (kind == 4 ? "fail(n);" : below(2) ? "return n;" : "return work(n, 1);") " }"
}

BEGIN {
	print "int work(int, int), *pass(void *), total, (*helpers[])(int *, int);"
	print "__attribute__((noreturn)) void fail(int);"
	for (f = 0; f < 40; f++) {
		helper("helper" f)
		list = list "helper" f ", "
	}
	print "int (*helpers[])(int *, int) = { " list "};"
	print "int interpret(const unsigned char *op, int *s, int n) {"
	for (c = 0; c < cases; c++)
		labels = labels "&&op" c ", "
	print "static void *const labels[] = { " labels "&&out }; goto *labels[*op++];"
	for (c = 0; c < cases; c++)
		print "op" c ": " statement() choice(5 + below(9)) " goto *labels[*op++];"
	print "out: return n; }"
}
