# arm_compare.awk FRAMES RULES: compares the output of arm_rules with that of 'readelf -wF'.
# Prints each wrong rule, and then the numbers of addresses, of rules, and of rules compared.

function number(hex,  i, value) {
	for (i = 1; i <= length(hex); i++)
		value = value * 16 + index("0123456789abcdef", substr(hex, i, 1)) - 1
	return value
}

# The row so far holds up to this address.
function fill(end) {
	for (; at < end; at += 2)
		expected[at] = row
}

function column(name) {
	return name in columns ? $columns[name] : "u"
}

# A register that is saved and not yet changed is in both places.
function agree(found, wanted) {
	return found == wanted || found == "u" || found == "lost"
}

function base(cfa) {
	return substr(cfa, 1, 3)
}

NR == FNR {
	if ($4 == "FDE") {
		split(substr($6, 4), range, /\.\./)
		at = number(range[1])
		last = number(range[2])
		row = "r13+0 u u u"
	} else if ($1 == "LOC") {
		split("", columns)
		for (i = 2; i <= NF; i++)
			columns[$i] = i
	} else if (!NF) {
		fill(last)
		last = 0
	} else if (last) {
		fill(number($1))
		row = $2 " " column("r7") " " column("r11") " " column("ra")
	}
	next
}

{
	addresses++
	if ($7 && !$5)
		print "no return address:", $0
	if ($1 == "unknown")
		next
	rules++
	at = number($6)
	at -= at % 2 + 2 * $7
	if (!(at in expected))
		next
	split(expected[at], wanted, " ")
	# With a frame pointer, either register may serve as the base.
	if (base($1) != base(wanted[1]) && base(wanted[1]) != "r13")
		next
	compared++
	if ($1 != wanted[1] || !agree($2, wanted[2]) || !agree($3, wanted[3]) ||
	    ($4 != wanted[4] && ($7 || $4 != "u")))
		print "wrong:", $0, "but", expected[at]
}

END {
	print addresses, rules, compared
}
