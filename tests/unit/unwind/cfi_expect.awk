# SPDX-License-Identifier: GPL-2.0
# Takes the output of readelf -wF, and then of objdump -d --no-show-raw-insn. For each instruction
# and return address that a table covers, prints: ADDRESS IS_RETURN CFA RA FP INSTRUCTION

function key(hex) {
	sub(/^[ 0]+/, "", hex)
	return "x" hex
}

function row(    i, cfa, ra, fp) {
	gsub(/ \([a-z0-9]+\)/, "")
	cfa = $2
	sub(/^(rsp|r1)\+/, "sp+", cfa)
	sub(/^(rbp|x29|r31)\+/, "fp+", cfa)
	ra = fp = "u"
	for (i = 3; i <= NF; i++) {
		if (names[i] == "ra")
			ra = $i
		if (names[i] ~ /^(rbp|x29|r31)$/)
			fp = $i
	}
	return cfa " " ra " " fp
}

NR == FNR {
	if ($4 == "CIE") {
		cie = $1
	} else if ($4 == "FDE") {
		cie = ""
		split(substr($6, 4), range, /\.\./)
		rows[key(range[1])] = initial[substr($5, 5)]
		ends[key(range[2])] = 1
		end = key(range[2])
	} else if ($1 == "LOC") {
		split($0, names)
	} else if (NF > 1 && $2 ~ /\+|^exp$/) {
		if (cie != "")
			initial[cie] = row()
		else if (key($1) != end)
			rows[key($1)] = row()
	}
	next
}

/^ *[0-9a-f]+:\t/ {
	address = substr($1, 1, length($1) - 1)
	if (call != "")
		print address, 1, current, call
	if (key(address) in rows)
		current = rows[key(address)]
	else if (key(address) in ends)
		current = ""
	$1 = call = ""
	if (current == "" || $0 ~ /nop|xchg +%ax,%ax|\.long|\.word|udf/)
		next
	print address, 0, current, $0
	if ($2 ~ /^(bl|blr|bctrl|call)$/ && ($2 != "blr" || NF > 2))
		call = $0
	next
}

{ call = "" }
