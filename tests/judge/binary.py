# SPDX-License-Identifier: GPL-2.0
"""An ELF file's code, which may be stripped, as binutils describe it."""
import bisect
import collections
import pathlib
import re
import subprocess
from typing import Optional

from instructions import Arm, Arm64, Decoder, Instruction, PowerPC

# By the machine's name, and then by bit 0 of an address.
DECODERS: dict[str, list[Decoder]] = {
    "AArch64": [Arm64()], "ARM": [Arm(thumb=False), Arm(thumb=True)], "PowerPC": [PowerPC()]}


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env={"LC_ALL": "C"}).stdout


def build_id(path: pathlib.Path) -> str:
    return "".join(re.findall(r"Build ID: (\w+)", output_of("readelf", "-n", str(path))))


class Binary:
    def __init__(self, path: pathlib.Path) -> None:
        self.path = path
        self.data = path.read_bytes()
        headers = output_of("readelf", "-W", "-hlSdr", "--dyn-syms", str(path))
        self.machine: str = re.findall(r"Machine: +(\w+)", headers)[0]
        self.decoders = DECODERS[self.machine]
        self.decoded: dict[int, Instruction] = {}

        offset, address, size = (int(number, 16) for number in re.findall(
            r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", headers)[0])
        self.code, self.bias = range(address, address + size), address - offset

        self.libraries: list[str] = re.findall(r"\(NEEDED\).*\[(.*)\]", headers)
        self.is_loader = "(SONAME)" in headers and not self.libraries
        is_program = "INTERP" in headers or not self.libraries
        self.entry = int(re.findall(r"Entry point address: +(\w+)", headers)[0], 16) if is_program else None

        # None stands for an IFUNC, which chooses a function when the program runs.
        self.exports: dict[str, list[Optional[int]]] = collections.defaultdict(list)
        for value, kind, name in re.findall(r": (\w+) +\w+ (I?FUNC) .* \d+ ([^@\s]+)", headers):
            self.exports[name].append(int(value, 16) if kind == "FUNC" else None)

        # Only the bounds are taken from .eh_frame, and none of its rules.
        self.functions = sorted((int(start, 16), int(end, 16)) for start, end in re.findall(
            r"FDE .*pc=(\w+)\.\.(\w+)", output_of("readelf", "--debug-dump=frames,no-follow-links", str(path))))

        self.plt, self.stubs = range(0), [(0, "")]
        objdump = {"AArch64": "aarch64-linux-gnu-objdump", "ARM": "arm-linux-gnueabihf-objdump"}.get(self.machine)
        plt = re.search(r" \.plt +PROGBITS +(\w+) \w+ (\w+)", headers)
        if objdump and plt:
            self.plt = range(int(plt[1], 16), int(plt[1], 16) + int(plt[2], 16))
            self.stubs += [(int(start, 16), name) for start, name in re.findall(
                r"^(\w+) <(\w*).*@plt>:", output_of(objdump, "-d", "-j", ".plt", str(path)), re.MULTILINE)]

        self.powerpc_slots = {int(slot, 16): name for slot, name in re.findall(
            r"^(\w+) +\w+ R_PPC_JMP_SLOT +\w+ +(\w+)", headers, re.MULTILINE)}

    def read(self, address: int, size: int) -> bytes:
        return self.data[address - self.bias:address - self.bias + size]

    def instruction(self, address: int) -> Instruction:
        if address not in self.decoded:
            self.decoded[address] = self.decoders[address & 1].decode(self.read(address & ~1, 4), address)
        return self.decoded[address]

    def instructions_over(self, address: int) -> list[Instruction]:
        """All that could hold this byte. On ARM a stripped file does not say which of them is real."""
        starts = [address & ~3] + ([address | 1, (address | 1) - 2] if self.machine == "ARM" else [])
        found = [self.instruction(start) for start in starts if start in self.code]
        return [one for one in found if address < (one.address & ~1) + one.size]

    def function_around(self, address: int) -> range:
        """Empty if .eh_frame does not say."""
        index = bisect.bisect_left(self.functions, (address + 1, 0))
        bounds = range(*self.functions[index - 1]) if index else range(0)
        return bounds if address in bounds else range(0)

    def stub_name(self, address: int) -> str:
        """The function that this part of the PLT leads to; empty if it has no name."""
        return self.stubs[bisect.bisect_left(self.stubs, (address + 1, "")) - 1][1]

    def powerpc_import(self, call: int, stub: int) -> str:
        """The function that a call of a stub leads to; empty if it is no stub, or that is not known.

        A stub finds its slot from r30, which the calling function sets from the program counter.
        """
        def text(addresses: range) -> str:
            return "; ".join(self.instruction(address).text for address in addresses)

        def signed(number: Optional[str]) -> int:
            return (int(number or "0", 0) + 0x8000 & 0xffff) - 0x8000

        load = self.powerpc_slots and re.match(
            r"(?:addis r11, r30, (\S+); )?lwz r11, (\S*)\(r\d+\); mtctr r11; bctr", text(range(stub, stub + 16, 4)))
        if not load:
            return ""
        before = range(self.function_around(call).start or call, call, 4)
        bcl = [address for address in before if self.read(address, 4) == PowerPC.READ_PC]
        setup = re.search(r"mflr r30;.*? addis r30, r30, ([^;]+);.*? addi r30, r30, ([^;]+)", text(before))
        if not setup or len(bcl) != 1:
            return ""
        high, low = signed(setup[1]) + signed(load[1]), signed(setup[2]) + signed(load[2])
        return self.powerpc_slots.get(bcl[0] + 4 + (high << 16) + low, "")
