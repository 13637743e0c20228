# SPDX-License-Identifier: GPL-2.0
# compare_rules.awk FRAMES TABLES CODE: compares what table_dump prints with readelf -wF, for each
# instruction of objdump -d --no-show-raw-insn that an FDE covers. Prints each wrong rule, and then
# the numbers of instructions, of those with a rule, of functions, and of those whose start is marked.

function number(hex,  i, value) {
	for (i = 1; i <= length(hex); i++)
		value = value * 16 + index("0123456789abcdef", substr(hex, i, 1)) - 1
	return value
}

# "BASE CFA PC FP FP2", where a register that is not saved is "u".
function row(  i, cfa, slots) {
	gsub(/ \([a-z0-9]+\)/, "")
	if (split($2, cfa, "+") != 2 || !(cfa[1] in bases))
		return "other"
	slots["ra"] = slots["fp"] = slots["r11"] = "u"
	for (i = 3; i <= NF; i++)
		if ($i ~ /^c/)
			slots[names[i] ~ /^(r7|x29|rbp)$/ ? "fp" : names[i]] = substr($i, 2) + 0
	return bases[cfa[1]] " " cfa[2] " " slots["ra"] " " slots["fp"] " " slots["r11"]
}

# For a while a value is both in its register and on the stack, and a table may name either.
function same_slot(found, listed) {
	return listed == "u" || found == listed || found % 2
}

function agrees(rule, listed, is_call,  r, l) {
	split(rule, r, " ")
	split(listed, l, " ")
	if (r[1] != CALLED || listed == "other")
		return 1
	if (is_call && r[5] != l[3])
		return 0
	# The back chain serves any frame. An epilogue is told of late, and may go by r11.
	if (machine ~ /^powerpc/)
		return l[1] == 2 || r[4] == (l[1] || l[2]) || (!r[4] && !r[3] && l[1])
	# With a frame pointer, either register may serve as the base.
	return (r[2] != l[1] || r[3] == l[2]) && same_slot(r[5], l[3]) && same_slot(r[6], l[4]) &&
	       same_slot(r[7], l[5])
}

function rule_at(address) {
	while (at < nr_rules && rule_starts[at + 1] <= address)
		at++
	return at ? rules[at] : "0"
}

BEGIN {
	CALLED = 2
	bases["sp"] = bases["rsp"] = bases["r13"] = bases["r1"] = 0
	bases["r7"] = bases["x29"] = bases["rbp"] = bases["r31"] = 1
	bases["r11"] = 2
}

FNR == 1 { file++ }

file == 1 && $4 == "CIE" { cie = $1; initial[cie] = "0 0 u u u" }
file == 1 && $4 == "FDE" {
	cie = ""
	split(substr($6, 4), range, /\.\./)
	rows[number(range[1])] = initial[substr($5, 5)]
	functions[number(range[1])] = 1
	ends[end = number(range[2])] = 1
}
file == 1 && $1 == "LOC" { split($0, names) }
file == 1 && NF > 1 && $2 ~ /\+|^exp$/ {
	if (cie != "")
		initial[cie] = row()
	else if (number($1) != end)
		rows[number($1)] = row()
}

file == 2 && $2 == "function" { starts[number($1)] = 1 }
file == 2 && $2 == "return" { returns[number($1)] = 1 }
file == 2 && $2 == "rule" {
	rule_starts[++nr_rules] = number($1)
	rules[nr_rules] = $3 " " $4 " " $5 " " $6 " " $7 " " $8 " " $9
}

file == 3 && /^ *[0-9a-f]+:\t/ {
	address = number(substr($1, 1, length($1) - 1))
	if (call != "" && !(address in returns))
		print "no return address:", call
	else if (call != "" && !agrees(rule_at(address - 1), listed, 1))
		print "wrong at its return:", call, "has", rule_at(address - 1), "but", listed
	call = ""
	if (address in rows)
		listed = rows[address]
	else if (address in ends)
		listed = ""
	if (address in functions) {
		nr_functions++
		nr_starts += address in starts
	}
	if (listed == "" || $0 ~ /nop|xchg +%ax,%ax|\t\.[a-z]|udf/)
		next
	nr_insns++
	nr_ruled += rule_at(address) !~ /^0/
	if (!agrees(rule_at(address), listed, 0))
		print "wrong:", $0, "has", rule_at(address), "but", listed
	if ($2 ~ /^(bl|blx|blr|bctrl|call)$/ && ($2 != "blr" || NF > 2))
		call = $0
	next
}
file == 3 { call = "" }
file == 3 && /^Disassembly of section/ { listed = "" }

END { print nr_insns, nr_ruled, nr_functions, nr_starts }
