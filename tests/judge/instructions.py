# SPDX-License-Identifier: GPL-2.0
"""Where an instruction of arm64, ARM, Thumb-2 or PowerPC sends control, by Capstone's disassembly.

Bit 0 of an address is set for Thumb code.
"""
import enum
import re
from typing import NamedTuple, Optional

import capstone  # type: ignore[import]


class Flow(enum.Enum):
    NEXT = enum.auto()
    CALL = enum.auto()
    JUMP = enum.auto()
    RETURN = enum.auto()
    TRAP = enum.auto()


class Instruction(NamedTuple):
    address: int
    size: int
    text: str
    flow: Flow = Flow.NEXT
    target: Optional[int] = None  # None if a register gives it
    conditional: bool = False


def last_number(text: str) -> int:
    return int(re.split("[ #]", text)[-1], 0)


class Decoder:
    def __init__(self, architecture: int, mode: int) -> None:
        self.capstone = capstone.Cs(architecture, mode)

    def decode(self, code: bytes, address: int) -> Instruction:
        for _, size, name, operands in self.capstone.disasm_lite(code, address & ~1, 1):
            return self.classify(Instruction(address, size, f"{name} {operands}".strip()), name, operands)
        return Instruction(address, 4, "unknown")

    def classify(self, plain: Instruction, name: str, operands: str) -> Instruction:
        raise NotImplementedError


class Arm64(Decoder):
    def __init__(self) -> None:
        super().__init__(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)

    def classify(self, plain: Instruction, name: str, operands: str) -> Instruction:
        if name == "bl":
            return plain._replace(flow=Flow.CALL, target=last_number(operands))
        if re.fullmatch(r"b|b\...|[ct]bn?z", name):
            return plain._replace(flow=Flow.JUMP, target=last_number(operands), conditional=name != "b")
        flows = {"blr": Flow.CALL, "br": Flow.JUMP, "ret": Flow.RETURN, "brk": Flow.TRAP}
        return plain._replace(flow=flows.get(name, Flow.NEXT))


class Arm(Decoder):
    """An instruction in an IT block is not known to be conditional."""

    NAME = re.compile(r"(b|bl|blx|bx|cbn?z|tb[bh]|pop|ldm(?:ia|ib|da|db)?|ldr|mov|add|sub|udf|trap)"
                      r"(eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?(?:\.[nw])?")

    def __init__(self, thumb: bool) -> None:
        super().__init__(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB if thumb else capstone.CS_MODE_ARM)
        self.thumb = thumb

    def classify(self, plain: Instruction, name: str, operands: str) -> Instruction:
        match = self.NAME.fullmatch(name)
        if not match:
            return plain
        name, target = match[1], None
        if name in ("b", "bl", "blx", "cbz", "cbnz") and "#" in operands:
            target = last_number(operands) & 0xffffffff | (self.thumb != (name == "blx"))
        elif (name, operands) == ("bx", "pc"):
            target = plain.address + 4 & ~3

        if name in ("bl", "blx"):
            flow = Flow.CALL
        elif name in ("udf", "trap"):
            flow = Flow.TRAP
        elif (name, operands) == ("bx", "lr") or operands.endswith("pc}") or operands.startswith(("pc, lr", "pc, [sp")):
            flow = Flow.RETURN
        elif name in ("b", "bx", "cbz", "cbnz", "tbb", "tbh") or operands.startswith("pc,"):
            flow = Flow.JUMP
        else:
            return plain
        return plain._replace(flow=flow, target=target, conditional=bool(match[2]) or name.startswith("cb"))


class PowerPC(Decoder):
    """Branches have hundreds of names and three opcodes, so these are told by their bits."""

    READ_PC = bytes.fromhex("429f0005")  # bcl 20, 31, to the next instruction or over a constant

    def __init__(self) -> None:
        super().__init__(capstone.CS_ARCH_PPC, capstone.CS_MODE_32 | capstone.CS_MODE_BIG_ENDIAN)

    def decode(self, code: bytes, address: int) -> Instruction:
        plain, word = super().decode(code, address), int.from_bytes(code, "big")
        opcode, extended, links = word >> 26, word >> 1 & 0x3ff, word & 1
        flow, target = Flow.CALL if links else Flow.JUMP, None
        if opcode in (16, 18):
            sign = 1 << (15 if opcode == 16 else 25)
            target = address + (word & sign - 4) - (word & sign)
        elif (opcode, extended) == (19, 16):
            flow = Flow.CALL if links else Flow.RETURN
        elif (opcode, extended) != (19, 528):
            return plain
        if code[:2] == self.READ_PC[:2] or target == address + 4:
            flow = Flow.JUMP
        return plain._replace(flow=flow, target=target, conditional=opcode != 18 and word >> 21 & 20 != 20)

    def classify(self, plain: Instruction, name: str, operands: str) -> Instruction:
        return plain
