# SPDX-License-Identifier: GPL-2.0
"""What binutils and table_dump say of a file: its instructions, its CFI and its unwind tables."""

import bisect
import collections
import re
import subprocess

Insn = collections.namedtuple("Insn", "address end mnemonic operands")
# How to get to the caller. The CFA is the register @base plus @offset, where the base "chain" is the
# word at sp. @places has, for the return address and each frame register, a slot's offset from the
# CFA, a register's name, or None if the value is lost.
Frame = collections.namedtuple("Frame", "base offset places")
# Within a conditional epilogue: Frames or facts, for if the condition holds and if it does not.
Fork = collections.namedtuple("Fork", "condition taken otherwise")
Function = collections.namedtuple("Function", "name insns frames")

OUTERMOST, SIGNAL, SWITCHED = "outermost", "signal", "switched"


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Steps:
    """Values that each hold from one address up to the next."""

    def __init__(self):
        self.addresses, self.values = [], []

    def add(self, address, value):
        self.addresses.append(address)
        self.values.append(value)

    def at(self, address):
        index = bisect.bisect_right(self.addresses, address)
        return self.values[index - 1] if index else None


def read_symbols(machine, path):
    """The functions' names and sizes, by address."""
    symbols = {}
    for fields in map(str.split, output(machine.tool("readelf"), "-sW", path).splitlines()):
        if len(fields) >= 8 and fields[3] in ("FUNC", "IFUNC") and fields[6] != "UND":
            symbols[int(fields[1], 16) & machine.code_mask] = (fields[7], int(fields[2], 0))
    return symbols


def read_insns(machine, path):
    """Data in the code is left out, for the assembler has marked it."""
    text = output(machine.tool("objdump"), "-dzw", *machine.objdump_options, path)
    insns = []
    for address, code, mnemonic, operands in re.findall(
            r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t([a-z]\S*)[ \t]*([^\t\n<]*)", text, re.M):
        start = int(address, 16)
        if mnemonic == "bl" and int(operands, 16) == start + 4 and machine.has_back_chain:
            mnemonic = "bcl"  # which only reads the program counter
        elif "nopw" in operands or (mnemonic, operands) == ("xchg", "%ax,%ax"):
            mnemonic = "nop"  # x86's, with prefixes
        insns.append(Insn(start, start + len(code.replace(" ", "")) // 2, mnemonic,
                          operands.rstrip()))
    return insns


def cfi_frame(machine, cfa, cells):
    def place(register):
        cell = cells.get("ra" if register == machine.link else register, "u")
        if cell in ("u", "s"):
            return register
        return int(cell[1:]) if cell[:2] in ("c+", "c-") else machine.register(cell)

    base, offset = re.fullmatch(r"(\w+)([+-]\d+)?", cfa).groups()
    return Frame(machine.register(base), int(offset or 0), tuple(map(place, machine.kept)))


def cfi_rows(machine, text):
    """Where SPE's registers are saved, readelf has no columns, and tells of each register in words."""
    columns, told = [], {}
    for fields in map(str.split, text.splitlines()):
        if fields[0] == "LOC":
            columns = [machine.register(name) for name in fields[2:]]
        elif fields[1:4] == ["bad", "register:", "r65"]:
            told["ra"] = fields[-1].replace("cfa", "c")
        elif not fields[0].startswith("DW_CFA"):
            cells = dict(zip(columns, fields[2:]), **told)
            yield int(fields[0], 16), cfi_frame(machine, fields[1], cells)


def read_cfi(machine, path):
    """Yields the start, end and Steps of each FDE, from .debug_frame and .eh_frame."""
    text = re.sub(r"r\d+ \((\w+)\)", r"\1", output(machine.tool("readelf"), "-wNF", path))
    initial = {}
    for head, body in re.findall(r"^([0-9a-f]+ \w+ \w+ (?:CIE|FDE).*)\n((?:.+\n)*)", text, re.M):
        rows = list(cfi_rows(machine, body))
        if " CIE" in head:
            initial[head.split()[0]] = rows[-1][1] if rows else machine.entry_frame
            continue
        cie, start, end = re.search(r"cie=(\w+) pc=(\w+)\.\.(\w+)", head).groups()
        frames = Steps()
        for address, frame in rows or [(int(start, 16), initial[cie])]:
            frames.add(address, frame)
        yield int(start, 16), int(end, 16), frames


def read_functions(machine, path, symbols):
    insns = read_insns(machine, path)
    addresses = [insn.address for insn in insns]
    # clang may describe a function in both sections.
    for start, end, frames in {entry[0]: entry for entry in read_cfi(machine, path)}.values():
        body = insns[bisect.bisect_left(addresses, start):bisect.bisect_left(addresses, end)]
        # Thumb-1 has no other long branch.
        body = [insn._replace(mnemonic="b")
                if insn.mnemonic == "bl" and machine.has_far_jumps and start < int(insn.operands, 16) < end
                else insn for insn in body]
        # The linker leaves at 0 the entries of the functions that it drops, and has
        # expressions for the PLT of x86-64.
        if start and body and all(frame.base != "exp" for frame in frames.values):
            yield Function(symbols.get(start, (hex(start),))[0], body, frames)


def table_frame(machine, kind, base, cfa, is_saved, *slots):
    """From a struct fieldprof_rule."""
    def place(register, slot):
        if slot % 2 == 0:
            return slot
        return {1: register, 3: None, 5: machine.bases[1], 7: machine.bases[-1]}[slot]

    places = tuple(map(place, machine.kept, slots))
    if kind == 9:
        popped = tuple(register if type(place) is int and place < -slots[3] else place
                       for register, place in zip(machine.kept, places))
        return Fork(slots[4] + 2, Frame("sp", slots[3], popped), Frame("sp", cfa, places))
    if kind == 8:
        return Frame("sp", cfa, places)
    if kind == 2:
        return Frame("chain" if is_saved else machine.bases[base], cfa, places)
    if kind == 4:
        return Frame(("saved", cfa) if is_saved else machine.register(f"r{base}"), slots[3], places)
    return {0: None, 1: OUTERMOST, 3: SIGNAL, 5: SWITCHED, 6: None}[kind]


class Tables:
    def __init__(self, machine, text):
        self.rules, self.starts, self.returns = Steps(), set(), set()
        for address, what, *numbers in map(str.split, text.splitlines()):
            if what == "rule":
                self.rules.add(int(address, 16), table_frame(machine, *map(int, numbers)))
            else:
                (self.starts if what == "function" else self.returns).add(int(address, 16))
