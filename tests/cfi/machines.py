# SPDX-License-Identifier: GPL-2.0
"""What an instruction does to a frame, going by objdump's text, and so not by the agent's decoders.

An Effect has steps, which happen in order:
    ("set", REGISTER, SOURCE, NUMBER)       REGISTER = SOURCE + NUMBER; unknown if SOURCE is None
    ("load" or "store", REGISTER, BASE, NUMBER)
    ("number", REGISTER, None, NUMBER)      REGISTER = NUMBER
    ("add" or "sub", REGISTER, SOURCE, OTHER)   with the number in the register OTHER
    ("chain", "sp", None, 0)                the word at sp is now the CFA
Its control is None, "call", "branch" (to its target), "jump" (to a register) or "end".
"""

import collections
import re

from listing import Frame

Effect = collections.namedtuple("Effect", "steps control target condition",
                                defaults=((), None, None, None))


def lose(*registers):
    return [("set", register, None, 0) for register in registers]


def transfer(kind, registers, base, offset, size):
    """A load into the base itself comes last."""
    steps = [(kind, register, base, offset + size * i) for i, register in enumerate(registers)]
    return sorted(steps, key=lambda step: step[1] == base)


def number(text):
    return int(text.lstrip("#"), 0) if re.fullmatch(r"#?-?(0x[0-9a-f]+|\d+)", text) else None


def target(operands):
    return int(operands.replace(",", " ").split()[-1], 16)


class Machine:
    objdump_options = ()
    code_mask = -1
    aliases = {}
    has_back_chain = False
    has_far_jumps = False

    def __init__(self):
        self.link = self.kept[0]
        self.entry_frame = Frame("sp", 0, self.kept)
        self.effects = {}

    def tool(self, name):
        return f"{self.triplet}-{name}"

    def register(self, name):
        return self.aliases.get(name, name)

    def effect(self, insn):
        key = insn[2:]
        if key not in self.effects:
            self.effects[key] = self.decode(*key)
        return self.effects[key]

    def words(self, operands):
        return [self.register(word) for word in re.findall(r"[^\s,{}\[\]()!]+", operands)]

    def indexed(self, kind, operands, size):
        """ARM's forms: REGISTERS, [BASE, OFFSET] with or without !, and REGISTERS, [BASE], OFFSET."""
        before, _, rest = operands.partition("[" if ", [" not in operands else ", [")
        inside, _, after = rest.partition("]")
        registers, (base, *index) = self.words(before), self.words(inside) or [None]
        moved = self.words(after) or (index if "!" in after else [])
        offset = number(index[0]) if index else 0
        if offset is None or not size:
            steps = lose(*registers) if kind == "load" else []
        else:
            steps = transfer(kind, registers, base, offset, size)
        if not moved:
            return steps
        distance = number(moved[0])
        return steps + (lose(base) if distance is None else [("set", base, base, distance)])


class Arm(Machine):
    triplet = "arm-linux-gnueabihf"
    code_mask = ~1
    has_far_jumps = True
    kept = ("lr", "r7", "r11")
    bases = ("sp", "r7", "r11")
    call_clobbers = ("r0", "r1", "r2", "r3", "r12", "lr")
    aliases = {"sl": "r10", "fp": "r11", "ip": "r12", "r13": "sp", "r14": "lr"}
    CONDITIONS = "eq ne cs cc mi pl vs vc hi ls ge lt gt le".split()
    MNEMONIC = re.compile(
        r"(v?push|v?pop|v?(?:ld|st)m(?:ia|ib|da|db|fd)?|v?(?:ld|st)r(?:ex)?(?:d|s?[bh])??|addw?|subw?"
        r"|mov|blx|bx|bl|b|cbn?z|tb[bh]|udf|\w+?)(%s)?(?:\..*)?" % "|".join(CONDITIONS))
    WRITES_NOTHING = re.compile(r"cmp|cmn|tst|teq|it[te]*|pld|nop|dmb|vmsr|vcmpe?|mcrr?|msr")

    def register_list(self, operands):
        """Returns the registers and the size of each."""
        text = operands[operands.index("{"):]
        span = re.fullmatch(r"\{([ds])(\d+)(?:-[ds](\d+))?\}", text)
        if not span:
            return self.words(text), 4
        return ["vfp"] * (int(span[3] or span[2]) - int(span[2]) + 1), 8 if span[1] == "d" else 4

    def multiple(self, name, operands):
        if name in ("push", "pop"):
            name, operands = "stmdb" if name == "push" else "ldmia", "sp!, " + operands
        registers, size = self.register_list(operands)
        base, total = self.words(operands)[0], size * len(registers)
        first = {"db": -total, "da": 4 - total, "ib": 4}.get(name[3:], 0)
        steps = transfer("load" if name[0] == "l" else "store", registers, base, first, size)
        if "!" in operands:
            steps.append(("set", base, base, -total if name[3:4] == "d" else total))
        return steps

    def steps(self, name, operands):
        words = self.words(operands)
        if re.match(r"v?(push|pop|ldm|stm)", name):
            return self.multiple(name.lstrip("v"), operands)
        if re.match(r"v?(ld|st)", name):
            if name in ("ldrd", "strd") and operands.index("[") < 6:
                operands = operands.replace(",", f", r{int(words[0][1:]) + 1},", 1)
            size = 4 if name in ("ldr", "str", "ldrd", "strd") else 0
            status = lose(words[0]) if name.startswith("strex") else []
            return self.indexed("load" if "ld" in name[:3] else "store", operands, size) + status
        if name in ("mov", "movs") and len(words) == 2:
            return [("set", words[0], words[1], 0)]
        if re.fullmatch(r"(add|sub)[sw]?", name) and len(words) <= 3 and words[-1][0] == "#":
            return [("set", words[0], words[-2], number(words[-1]) * (1 if name[0] == "a" else -1))]
        if name == "svc":
            return lose("r0")
        if self.WRITES_NOTHING.fullmatch(name):
            return []
        is_double = re.match(r"[su]m(ull|lal|aal)", name) or name == "vmov" and len(words) > 2
        return lose(*words[:2 if is_double else 1])

    def decode(self, mnemonic, operands):
        name, condition = ("teq", None) if mnemonic == "teq" else \
            self.MNEMONIC.fullmatch(mnemonic).groups()
        if mnemonic.split(".")[0] in ("movs", "lsls", "bics", "adcs", "sbcs", "muls", "mls", "svc",
                                      "smlal", "umlal", "rscs"):
            name, condition = mnemonic.split(".")[0], None
        condition = condition and self.CONDITIONS.index(condition) + 2
        if name in ("bl", "blx"):
            return Effect((), "call", None, condition)
        if name in ("b", "cbz", "cbnz"):
            return Effect((), "branch", target(operands), condition if name == "b" else 1)
        if name in ("bx", "tbb", "tbh", "udf"):
            return Effect((), "end" if operands == "lr" or name == "udf" else "jump", None, condition)
        steps = self.steps(name, operands)
        if any(step[0] != "store" and step[1] == "pc" for step in steps):
            returns = name == "pop" or name.startswith("ldm") or "[sp]" in operands
            return Effect(steps, "end" if returns else "jump", None, condition)
        return Effect(steps, None, None, condition)


class Arm64(Machine):
    triplet = "aarch64-linux-gnu"
    kept = ("x30", "x29")
    bases = ("sp", "x29")
    call_clobbers = tuple(f"x{i}" for i in (*range(19), 30))
    aliases = {f"w{i}": f"x{i}" for i in range(31)}

    def steps(self, name, operands):
        words = self.words(operands)
        if name[:2] in ("ld", "st") and "[" in operands:
            size = 8 if re.fullmatch(r"(ld|st)(u?r|p)", name) and operands[0] == "x" else 0
            return self.indexed("load" if name[0] == "l" else "store", operands, size)
        if name == "mov" and words[1][0] == "#":
            return [("number", words[0], None, number(words[1]))]
        if name in ("add", "sub") and operands[0] != "w" and words[2][0] == "x" and len(words) == 3:
            return [(name, *words)]
        if name == "mov" and operands[0] != "w":
            return [("set", words[0], words[1], 0)]
        if name in ("add", "sub") and operands[0] != "w" and words[2][0] == "#":
            amount = number(words[2]) << (number(words[4]) if len(words) > 3 else 0)
            return [("set", words[0], words[1], amount if name == "add" else -amount)]
        if name == "svc":
            return lose("x0")
        return [] if re.fullmatch(r"c?cm[pn]|tst", name) else lose(*words[:1])

    def decode(self, name, operands):
        if name in ("bl", "blr"):
            return Effect((), "call")
        if re.fullmatch(r"b|b\..*|[ct]bn?z", name):
            return Effect((), "branch", target(operands), None if name == "b" else 1)
        if name in ("br", "ret", "brk", "udf"):
            return Effect((), "jump" if name == "br" else "end")
        return Effect(self.steps(name, operands))


class PowerPc(Machine):
    triplet = "powerpc-linux-gnu"
    objdump_options = ("-Me500x2", "-Many")
    kept = ("lr",)
    bases = ("sp", "r12", "r0")
    call_clobbers = ("r0", *(f"r{i}" for i in range(3, 13)), "lr")
    aliases = {"r1": "sp", "r65": "lr"}
    has_back_chain = True

    def steps(self, name, words):
        if name in ("li", "lis"):
            return [("number", words[0], None, number(words[1]) << (16 if name == "lis" else 0))]
        if name == "ori":
            return [("or", words[0], words[1], number(words[2]))]
        if name in ("stwu", "stwux") and words[0] == "sp" and "sp" in words[1:]:
            move = [("set", "sp", "sp", number(words[1])) if name == "stwu" else ("add", "sp", *words[1:])]
            return move + [("chain", "sp", None, 0)]
        if name in ("stwu", "stwux") and words[1 if name == "stwux" else 2] == "sp":
            return lose("sp") + [("chain", "sp", None, 0)]
        if name in ("lwz", "stw"):
            return [("load" if name == "lwz" else "store", words[0], words[2], number(words[1]))]
        if name in ("mr", "addi", "mflr", "mtlr"):
            words = {"mflr": words + ["lr"], "mtlr": ["lr"] + words}.get(name, words)
            return [("set", words[0], words[1], number(words[2]) if name == "addi" else 0)]
        if name == "lmw":
            return lose(*(f"r{i}" for i in range(int(words[0][1:]), 32)))
        if name == "sc":
            return lose(*self.call_clobbers[:-1])
        update = re.fullmatch(r"(?:l|st)\w+u(x?)", name)
        steps = lose(words[1 if update[1] else 2]) if update else []
        return steps + ([] if re.match(r"st|evst|f?cmp|mt|dcb|icb|tw", name) else lose(*words[:1]))

    def decode(self, mnemonic, operands):
        name = mnemonic.rstrip("+-")
        if name == "trap":
            return Effect((), "end")
        if name[0] != "b":
            return Effect(self.steps(name, self.words(operands)))
        # glibc's mpn_lshift() finds its own address by a bltl that is never taken.
        if name in ("bcl", "bltl"):
            return Effect(lose("lr"))
        condition = None if name in ("b", "bl", "blr", "blrl", "bctr", "bctrl") else 1
        if name.endswith("l"):
            return Effect((), "call", None, condition)
        if name.endswith(("lr", "ctr")):
            return Effect((), "end" if name.endswith("lr") else "jump", None, condition)
        return Effect((), "branch", target(operands), condition)


class X86(Machine):
    """Only what moves rsp and rbp need be understood."""

    triplet = "x86_64-linux-gnu"
    kept = ("rip", "rbp")
    bases = ("sp", "rbp")
    call_clobbers = ()
    aliases = {"rsp": "sp", "%rsp": "sp", "%rbp": "rbp"}

    def __init__(self):
        super().__init__()
        self.entry_frame = Frame("sp", 8, (-8, "rbp"))

    def steps(self, name, words):
        if name == "push":
            return [("store", words[0], "sp", -8), ("set", "sp", "sp", -8)]
        if name == "pop":
            return [("load", words[0], "sp", 0), ("set", "sp", "sp", 8)]
        if name == "leave":
            return [("set", "sp", "rbp", 0)] + self.steps("pop", ["rbp"])
        if name in ("add", "sub") and words[0][0] == "$" and words[1] == "sp":
            number = (int(words[0][1:], 16) + 2**63) % 2**64 - 2**63
            return [("set", "sp", "sp", number if name == "add" else -number)]
        if name == "lea" and words[0].endswith("(%rbp)"):
            return [("set", words[1], "rbp", int(words[0][:-len("(%rbp)")], 16))]
        if name in ("cmp", "test"):
            return []
        if name == "mov" and len(words) == 2:
            return [("set", words[1], words[0], 0)]
        return lose(*words[-1:])

    def decode(self, name, operands):
        if name in ("call", "ret"):
            return Effect((), "call" if name == "call" else "end")
        if name[0] == "j" and "*" in operands:
            return Effect((), "jump")
        if name[0] == "j":
            return Effect((), "branch", target(operands), None if name == "jmp" else 1)
        return Effect(self.steps(name, [self.register(word) for word in operands.split(",")]))


def machine_of(path):
    with open(path, "rb") as file:
        header = file.read(20)
    order = "little" if header[5] == 1 else "big"
    return {20: PowerPc, 40: Arm, 62: X86, 183: Arm64}[int.from_bytes(header[18:], order)]()
