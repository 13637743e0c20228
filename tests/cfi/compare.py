#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Compares the rules for a stripped copy of a file with the compiler's CFI, at every instruction.

Prints each rule that is wrong, and then a line of counts, NAME=NUMBER. See docs/unwind-proof.md.
"""

import argparse
import bisect
import collections
import re
import tempfile

from listing import OUTERMOST, SIGNAL, SWITCHED, Fork, Frame, Tables, output, read_functions, read_symbols
from machines import X86, machine_of
from witness import Witness, after_call, bears_out

# These are not called, or do not return to their caller, which CFI has no way to say.
SPECIAL = {
    OUTERMOST: r"_start|_*clone3?|thread_start|__startcontext",
    SIGNAL: r"__default_(rt_)?sa_restorer",
    SWITCHED: r"_*longjmp.*",
}
COUNTS = ("instructions same equivalent late early epilogue conditional frameless special lost no_rule wrong "
          "functions missed_starts false_starts").split()


def says_the_same(rule, stated):
    """A rule may give up a frame register, but not the return address."""
    return rule[:2] == stated[:2] and all(
        place is None or place == other for place, other in zip(rule.places, stated.places))


def straight_on(witness, index):
    """The instructions from @index on, up to the first that is a call or always leaves."""
    while True:
        yield index
        effect = witness.effects[index]
        if effect.control == "call" or effect.control and not effect.condition or \
                not witness.falls_through(index):
            return
        index += 1


def is_late(witness, index):
    """The CFI changes further on, before any call, and is then right."""
    return any(witness.stated(later) != witness.stated(index) and
               bears_out(witness.machine, witness.facts[later], witness.stated(later))
               for later in straight_on(witness, index))


def is_early(witness, index):
    """The CFI stays as it is, and comes true further on, by the next call at the latest."""
    return any(witness.stated(later) == witness.stated(index) and
               bears_out(witness.machine, witness.facts[later], witness.stated(index))
               for later in straight_on(witness, index))


def is_in_epilogue(witness, index):
    """The CFI is still that of the body, while the code goes on to leave without a call."""
    run = list(straight_on(witness, index))
    first = index
    while first and witness.facts[first - 1] is not None and witness.falls_through(first - 1) and \
            not bears_out(witness.machine, witness.facts[first], witness.stated(index)):
        first -= 1
    return first < index and witness.effects[run[-1]].control != "call" and \
        bears_out(witness.machine, witness.facts[first], witness.stated(index)) and \
        all(witness.stated(other) == witness.stated(index) for other in range(first, index))


def is_popped(witness, index, facts):
    """Compilers for x86 do not mention that a register has been popped."""
    stated = witness.stated(index)
    return isinstance(witness.machine, X86) and facts.get("rbp") == "rbp" and bears_out(
        witness.machine, facts, stated._replace(places=(stated.places[0], "rbp")))


def excuse(witness, index, facts):
    """In what known way the compiler is wrong here, if in any."""
    if witness.effects[index].control == "call":
        return None
    if is_late(witness, index):
        return "late"
    if is_early(witness, index):
        return "early"
    if is_in_epilogue(witness, index) or is_popped(witness, index, facts):
        return "epilogue"
    return "frameless" if bears_out(witness.machine, facts, witness.machine.entry_frame) else None


def switches_context(function):
    """Debian has no symbols for PowerPC's longjmp(), which unmasks its target's address."""
    return re.fullmatch(r"_*(longjmp|setcontext|swapcontext).*", function.name) or any(
        insn[2:] == ("xor", "r0,r25,r0") for insn in function.insns)


def is_lost(witness, index, facts):
    """The CFI has the return address in the link register, which has been overwritten with no copy."""
    link = witness.machine.link
    if witness.effects[index].control == "call":
        facts = after_call(witness.machine, facts)
    return witness.stated(index).places[0] == link and link not in facts.values()


def verdict(witness, index, rule, facts):
    machine, stated = witness.machine, witness.stated(index)
    if rule is None:
        return "lost" if is_lost(witness, index, facts) else "no_rule"
    if isinstance(rule, Fork):
        fork = witness.forks[index]
        if not fork or fork.condition != rule.condition or not bears_out(machine, fork.taken, rule.taken):
            return "wrong"
        return "wrong" if verdict(witness, index, rule.otherwise, fork.otherwise) == "wrong" else "conditional"
    if (rule == SWITCHED or is_lost(witness, index, facts)) and switches_context(witness.function):
        return "special"
    if rule in SPECIAL:
        return "special" if re.fullmatch(SPECIAL[rule], witness.function.name) else "wrong"
    if says_the_same(rule, stated):
        is_refuted = facts.get(rule.base, -rule.offset) != -rule.offset or is_lost(witness, index, facts)
        return "wrong" if is_refuted else "same"
    # The CFI is of the context that is yet to be switched to, also in the dead code after the switch.
    if stated.base == "x0" and switches_context(witness.function):
        is_dead = witness.effects[index - 1].control == "jump"
        return "special" if is_dead or bears_out(machine, facts, rule) else "wrong"
    if not bears_out(machine, facts, rule):
        return "wrong"
    if bears_out(machine, facts, stated):
        return "equivalent"
    return excuse(witness, index, facts) or "wrong"


def judge_function(machine, function, tables, counts, shown):
    witness = Witness(machine, function)
    for index, (insn, facts) in enumerate(zip(function.insns, witness.facts)):
        if facts is None:
            continue
        rule = tables.rules.at(insn.address)
        result = verdict(witness, index, rule, facts)
        # A return address is looked up in its call's last byte, and must be marked as one.
        if witness.effects[index].control == "call" and result not in ("wrong", "lost", "no_rule"):
            rule, facts = tables.rules.at(insn.end - 1), after_call(machine, facts)
            if verdict(witness, index, rule, facts) == "wrong" or insn.end not in tables.returns:
                result = "wrong"
        counts["instructions"] += 1
        counts[result] += 1
        if result in shown:
            print(f"{result}: {insn.address:x} {function.name}: {insn.mnemonic} {insn.operands}: "
                  f"rule {describe(rule)}, CFI {describe(witness.stated(index))}, code {facts}")


def describe(frame):
    if not isinstance(frame, Frame):
        return frame
    return f"{frame.base}{frame.offset:+} " + "/".join(map(str, frame.places))


def judge_starts(symbols, tables, counts, shown):
    addresses = sorted(symbols)
    # A symbol within the one before is a further entry to it, as in PowerPC's _restgpr_14_x.
    entries = {address for before, address in zip(addresses, addresses[1:]) if address < before + symbols[before][1]}
    found = [("missed_starts", address, symbols[address][0])
             for address in addresses
             if symbols[address][1] and address not in tables.starts and address not in entries]
    for start in sorted(tables.starts - symbols.keys()) if symbols else ():
        address = addresses[bisect.bisect_right(addresses, start) - 1]
        if address < start < address + symbols[address][1]:
            found.append(("false_starts", start, symbols[address][0]))
    counts["functions"] = len(symbols)
    for result, address, name in found:
        counts[result] += 1
        if result in shown:
            print(f"{result}: {address:x} {name}")


def dump_tables(machine, path, keeps_cfi):
    removed = () if keeps_cfi else ("-R", ".eh_frame", "-R", ".eh_frame_hdr")
    with tempfile.NamedTemporaryFile() as stripped:
        output(machine.tool("objcopy"), "--strip-all", *removed, path, stripped.name)
        return output("table_dump", stripped.name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="with its symbols, and .debug_frame or .eh_frame")
    parser.add_argument("--keep-eh-frame", action="store_true", help="in the stripped copy")
    parser.add_argument("--tables", type=argparse.FileType(), help="judge this output of table_dump")
    parser.add_argument("--show", action="append", default=["wrong"], choices=COUNTS,
                        help="also print each place that is counted so")
    options = parser.parse_args()
    machine = machine_of(options.file)
    tables = Tables(machine, options.tables.read() if options.tables else
                    dump_tables(machine, options.file, options.keep_eh_frame))
    symbols = read_symbols(machine, options.file)
    counts = collections.Counter()
    for function in read_functions(machine, options.file, symbols):
        judge_function(machine, function, tables, counts, options.show)
    judge_starts(symbols, tables, counts, options.show)
    print(*(f"{name}={counts[name]}" for name in COUNTS))


if __name__ == "__main__":
    main()
