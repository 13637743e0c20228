# SPDX-License-Identifier: GPL-2.0
# Takes cfi_rules' answers to the lines of cfi_expect.awk. Prints those that contradict the table,
# and last how many addresses there were and how many have a rule.

{ addresses++ }
$1 == "unknown" { next }
{ rules++ }
$1 == "special" || $6 == "exp" { next }

# A frame can be reached from sp, from the frame pointer or by the back chain.
function is_same_frame() {
	if ($1 == "*sp+0")
		return $6 != "sp+0"
	return $1 == $6 || (substr($1, 1, 2) != substr($6, 1, 2) && $1 != "no-call" &&
			    $1 != "sp+0" && $6 != "sp+0")
}

# For a while a value is both in its register and on the stack, and a table names either.
function is_same_slot(found, listed) {
	return found == listed || found == "lost" || found == "u" || listed !~ /^c/
}

!is_same_frame() || !is_same_slot($2, $7) || !is_same_slot($3, $8) { print }

END { print addresses, rules }
