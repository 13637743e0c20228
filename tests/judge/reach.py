# SPDX-License-Identifier: GPL-2.0
"""The code that can run in one stack frame: all that jumps lead to from an address, but not calls.

Where the code leaves a doubt, this takes in too much, so that no true stack is called wrong.
"""
import functools
import heapq
import re
from typing import Iterable, Optional

from binary import Binary
from instructions import Flow, Instruction, last_number

MAX_CASES = 1024
MAX_THUNK_BYTES = 32


class Reach:
    def __init__(self, binary: Binary, start: int) -> None:
        self.binary = binary
        self.addresses: set[int] = set()
        self.imports: set[str] = set()  # jumped to through the PLT
        self.anywhere = False  # it jumps through a pointer
        self.returns = False
        self.literals: set[int] = set()
        # In the order of addresses, so that a literal pool is known before code runs into it.
        self.pending = [start]
        while self.pending:
            self.follow(heapq.heappop(self.pending))

    def add(self, addresses: Iterable[int]) -> None:
        for address in addresses:
            heapq.heappush(self.pending, address)

    def follow(self, address: int) -> None:
        run: list[Instruction] = []
        left_in_it_block = 0
        while address in self.binary.code and address not in self.addresses:
            if address in self.binary.plt:
                self.imports.add(self.binary.stub_name(address))
                return
            self.addresses.add(address)
            one = self.binary.instruction(address)
            run.append(one)
            conditional = one.conditional or left_in_it_block > 0
            it_block = re.match(r"i(t[te]*) ", one.text)
            left_in_it_block = len(it_block[1]) if it_block else left_in_it_block - 1
            self.note_literal(one)
            if one.flow is Flow.JUMP:
                self.jump(run)
            self.returns |= one.flow is Flow.RETURN
            goes_on = one.flow is Flow.NEXT or one.flow is Flow.CALL and not self.ends_function(one)
            if not goes_on and not conditional:
                return
            address += one.size

    def note_literal(self, one: Instruction) -> None:
        load = re.match(r"v?ldr.*\[pc(?:, #(\S+))?\]", one.text)
        if load:
            self.literals.add((one.address + (4 if one.address & 1 else 8) & ~3) + int(load[1] or "0", 0))

    def ends_function(self, call: Instruction) -> bool:
        """Whether what follows shows that the call never returns."""
        function, after = self.binary.function_around(call.address), call.address + call.size
        if function:
            return after not in function
        if self.binary.instruction(after).text == "nop":
            after += self.binary.instruction(after).size
        return after & ~1 in self.literals or bool(re.match(r"push.*lr}", self.binary.instruction(after).text))

    def jump(self, run: list[Instruction]) -> None:
        jump = run[-1]
        if jump.target is not None:
            self.add([jump.target])
        elif self.binary.machine == "ARM":
            cases = self.thumb_cases(run) if jump.address & 1 else None
            self.add(cases or [])
            self.anywhere |= cases is None
        else:
            function = self.binary.function_around(jump.address)
            if not self.addresses.issuperset(function[::4]):
                self.add(function[::4])
            self.anywhere |= not function or not is_switch(run, function)

    def thumb_cases(self, run: list[Instruction]) -> Optional[list[int]]:
        """The targets of a switch whose table follows the jump, or None if it is no such jump."""
        jump, text = run[-1], "; ".join(one.text for one in run[-6:])
        table = (jump.address & ~1) + jump.size
        if re.match(r"tb[bh] \[pc", jump.text):
            width, scale, base = 1 if jump.text.startswith("tbb") else 2, 2, table | 1
        elif re.search(r"adr (\w+), [^;]*; ldr.w \w+, \[\1, \w+, lsl #2\](; add \1, \w+; bx \1)?$", text):
            table = table + 3 & ~3
            width, scale, base = 4, 1, table if jump.text.startswith("bx") else 0
        else:
            return None
        bound = re.search(r"cmp\S* \w+, (#\w+); bhi[^;]*; (tb.|adr) [^;]*(; ldr.*)?$", text)
        cases: list[int] = []
        for entry in range(table, table + width * (last_number(bound[1]) + 1 if bound else MAX_CASES), width):
            if entry | 1 in cases:
                break
            cases.append(base + scale * int.from_bytes(self.binary.read(entry, width), "little", signed=width == 4))
        return [case for case in cases if case & 1 and case != table | 1]


def is_switch(run: list[Instruction], function: range) -> bool:
    """Whether a jump through a register stays in its function, on arm64 or PowerPC."""
    if run[-1].text.startswith("br "):
        # GCC makes tail calls through the registers of veneers. LLVM takes any, after the epilogue.
        return run[-1].text not in ("br x16", "br x17") and len(function) > MAX_THUNK_BYTES and not any(
            re.match(r"ld[rp] (x\d+, )?x30,|ldp x30,", one.text) for one in run[-12:])
    return bool(re.search(r"add (r\d+), [^;]*; mtctr \1;", "; ".join(one.text for one in run[-6:])))


@functools.cache
def reach_of(binary: Binary, start: int) -> Reach:
    return Reach(binary, start)
