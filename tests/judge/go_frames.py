#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""go_frames.py PROGRAM <TABLES: holds table_dump's rules against the .debug_frame of a Go program.

Prints the number of places, which are instructions or, on x86-64, bytes. Then for each place where
the two do not say the same: 'root', 'injected', 'no-rule' or 'different', the function, its file, the
address, and both rules.
"""
import bisect
import pathlib
import re
import sys
from typing import Iterator

from binary import output_of
from go_tools import INJECTED, sources

NONE, OUTERMOST, CALLED = 0, 1, 2
IN_LINK_REGISTER = 1


def described(program: pathlib.Path, step: int) -> Iterator[tuple[int, int, int]]:
    """Each place, with the CFA's offset from sp and the return address's from the CFA."""
    text = output_of("readelf", "--debug-dump=frames-interp", str(program)).partition("debug_frame")[2]
    for bounds, table in re.findall(r"FDE .*pc=\w+\.\.(\w+)\n.*\n((?:\w+ .*\n)+)", text):
        rows = [row.split() for row in table.splitlines()]
        ends = [int(row[0], 16) for row in rows[1:]] + [int(bounds, 16)]
        for row, end in zip(rows, ends):
            slot = next((int(cell[1:]) for cell in row[2:] if cell.startswith("c")), IN_LINK_REGISTER)
            # A function's last row is at its last byte.
            for address in range(-(-int(row[0], 16) // step) * step, end, step):
                yield address, int(re.sub(r"^\w+", "", row[1])), slot


def main() -> None:
    program = pathlib.Path(sys.argv[1])
    machine = re.findall(r"Machine: +(\w+)", output_of("readelf", "-h", str(program)))[0]
    rules = [(int(address, 16), int(rest[0]), int(rest[2]), int(rest[4]))
             for address, what, *rest in map(str.split, sys.stdin) if what == "rule"]
    starts = [rule[0] for rule in rules]
    places = list(described(program, 4 if machine in ("ARM", "AArch64") else 1))
    others = []
    for address, cfa, slot in places:
        _, kind, own_cfa, own_slot = rules[bisect.bisect_right(starts, address) - 1]
        if (kind, own_cfa, own_slot) != (CALLED, cfa, slot):
            others.append((address, kind, f"{own_cfa},{own_slot} for {cfa},{slot}"))
    print(len(places))
    for (address, kind, text), source in zip(others, sources(program, [other[0] for other in others])):
        verdict = ("no-rule" if kind == NONE else "root" if kind == OUTERMOST else
                   "injected" if source.function.rstrip("0") in INJECTED else "different")
        print(verdict, source.function, pathlib.Path(source.file).name, f"{address:x}", text)


if __name__ == "__main__":
    main()
