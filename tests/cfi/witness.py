# SPDX-License-Identifier: GPL-2.0
"""Settles a dispute between a rule and the compiler, by running the function's instructions.

It has what the agent lacks: the function's bounds, which bytes are code, and the compiler's frame
wherever no branch leads. Facts are a dict that says what is known to be in a register, in the slot
at an offset from the CFA, or in "chain", the word at sp. That is an offset from the CFA, or the name
of the register that had the value when the function was called, or a Number. The place
("chain", REGISTER) is the word at that register, while code moves the back chain there.
"""

import collections
import heapq

from listing import Fork

Number = collections.namedtuple("Number", "value")


def bears_out(machine, facts, frame):
    if facts.get(frame.base) != -frame.offset:
        return False
    return all(place is None or facts.get(place) == register
               for register, place in zip(machine.kept, frame.places))


def facts_of(machine, frame):
    facts = dict(zip(frame.places, machine.kept))
    facts[frame.base] = -frame.offset
    if machine.has_back_chain and frame[:2] != ("sp", 0):
        facts["chain"] = 0
    return facts


def common(facts, other):
    return {place: value for place, value in facts.items() if other.get(place) == value}


def with_sp(machine, facts, sp):
    """A signal may overwrite what lies below sp."""
    old = facts.get("sp")
    facts = {place: value for place, value in facts.items()
             if place not in ("sp", "chain") and not (type(place) is int and sp is not None and
                                                      (old is None or old < sp) and place < sp)}
    if sp is not None:
        facts["sp"] = sp
    return facts


def run_step(machine, facts, kind, register, source, number):
    if kind == "chain":
        return {**facts, "chain": 0}
    value, place = facts.get(source), register
    if kind in ("add", "sub"):
        other = facts.get(number)
        value = value if type(other) is Number else None
        kind, number = "set", other and type(other) is Number and other.value * (1 if kind == "add" else -1)
    if kind == "set" and register == "sp" and not number and facts.get(("chain", source)) == 0:
        return {**with_sp(machine, facts, value if type(value) is int else None), "chain": 0}
    if kind == "store" and machine.has_back_chain and not number and facts.get(register) == 0:
        return {**facts, ("chain", source): 0}
    if kind != "store" and ("chain", register) in facts:
        facts = {place: value for place, value in facts.items() if place != ("chain", register)}
    if kind == "number":
        value = Number(number)
    elif kind == "or":
        value = Number(value.value | number) if type(value) is Number else None
    elif kind == "set":
        value = value + number if type(value) is int else None if number else value
    elif kind == "load" and source == "sp" and not number and "chain" in facts:
        value = 0
    elif type(value) is not int:
        value, place = None, register if kind == "load" else None
    elif kind == "load":
        value = facts.get(value + number)
    else:
        value, place = facts.get(register), value + number
        value = value if type(value) is str else None
    if place == "sp":
        return with_sp(machine, facts, value if type(value) is int else None)
    if facts.get(place) == value:
        return facts
    facts = {**facts, place: value}
    if value is None:
        del facts[place]
    return facts


def run_steps(machine, facts, steps):
    for step in steps:
        facts = run_step(machine, facts, *step)
    return facts


def after_call(machine, facts):
    if facts.keys().isdisjoint(machine.call_clobbers):
        return facts
    return {place: value for place, value in facts.items() if place not in machine.call_clobbers}


def is_nop(insn):
    return insn.mnemonic.startswith("nop") or insn[2:] == ("xchg", "%ax,%ax")


class Witness:
    """@facts has those before each instruction, or None for padding that nothing reaches."""

    def __init__(self, machine, function):
        self.machine, self.function = machine, function
        self.effects = [machine.effect(insn) for insn in function.insns]
        self.index_of = {insn.address: index for index, insn in enumerate(function.insns)}
        self.facts = [None] * len(function.insns)
        self.forks = {}
        self.paths, self.calls = [], []
        for index, insn in enumerate(function.insns):
            # GCC puts a nop before a landing pad that would begin a cold part.
            is_padding = is_nop(insn) and (index or self.falls_through(0) and self.stated(0) != self.stated(1))
            if self.facts[index] is None and not is_padding:
                self.follow_all(index, self.first_facts(index))

    def stated(self, index):
        return self.function.frames.at(self.function.insns[index].address)

    def first_facts(self, index):
        """For a case of a switch, or a landing pad: as at a jump or call with the same CFI."""
        frame = self.stated(index)
        for control in ("jump", "call"):
            for other in (*range(index - 1, -1, -1), *range(index + 1, len(self.facts))):
                if self.effects[other].control != control or self.facts[other] is None:
                    continue
                facts = self.facts[other]
                if control == "call":
                    facts = after_call(self.machine, facts)
                if bears_out(self.machine, facts, frame):
                    return facts
        return facts_of(self.machine, frame)

    def follow_all(self, index, facts):
        """What follows a call comes last, for the call may never return."""
        self.paths.append((index, facts))
        while self.paths or self.calls:
            if self.paths:
                self.follow(*self.paths.pop())
                continue
            index = heapq.heappop(self.calls)
            facts, known = after_call(self.machine, self.facts[index]), self.facts[index + 1]
            if self.is_last_call(index, facts):
                continue
            if known is not None:
                returns = known.get("sp") == facts.get("sp") or "sp" not in facts or "sp" not in known
            else:
                returns = self.stated(self.past_padding(index + 1))[:2] == self.stated(index)[:2]
            if returns:
                self.follow(index + 1, facts)

    def is_last_call(self, index, facts):
        """It has only padding behind it, or has lost the return address in a function that returns."""
        if self.machine.link not in facts.values() and any(map(self.leaves, self.effects)):
            return True
        while self.falls_through(index) and is_nop(self.function.insns[index + 1]):
            index += 1
        return not self.falls_through(index)

    def leaves(self, effect):
        return effect.control == "end" or effect.control == "branch" and effect.target not in self.index_of

    def past_padding(self, index):
        while is_nop(self.function.insns[index]) and self.falls_through(index):
            index += 1
        return index

    def falls_through(self, index):
        insns = self.function.insns
        return index + 1 < len(insns) and insns[index].end == insns[index + 1].address

    def follow(self, index, facts):
        # After popeq, @facts are those for "ne", and @forked those for "eq".
        fork, forked = None, None
        while True:
            known, now = self.facts[index], common(facts, forked) if fork else facts
            if known is not None:
                now = common(known, now)
                if len(now) == len(known) and not fork:
                    return
                facts = facts if fork else now
            self.facts[index] = now
            self.forks[index] = Fork(fork, forked, facts) if fork else None
            steps, control, target, condition = self.effects[index]
            if not fork and condition and not control and any(
                    step[1] == "sp" and step[0] == "set" for step in steps):
                fork, forked = condition, facts
            if fork and condition == fork:
                forked = after = run_steps(self.machine, forked, steps)
                fork = None if control else fork
            else:
                after = run_steps(self.machine, facts, steps)
                if fork and not condition:
                    forked = run_steps(self.machine, forked, steps)
                if not condition or condition ^ 1 == fork:
                    facts = after
                elif not control and after is not facts:
                    facts = common(facts, after)
            if control == "branch" and target in self.index_of:
                self.paths.append((self.index_of[target], after))
            if not self.falls_through(index):
                return
            if control == "call" and not condition:
                heapq.heappush(self.calls, index)
            if control and not condition:
                return
            if control == "call":
                facts = after_call(self.machine, facts)
            index += 1
