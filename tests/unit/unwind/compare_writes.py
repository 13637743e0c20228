#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""compare_writes.py powerpc|arm64: checks which registers the decoder takes each instruction to write.

objdump gives the operands, and the manuals' conventions which of them are results. Prints each mnemonic
that is wrong, and then the number of mnemonics.
"""
import random
import re
import subprocess
import sys


def disassemble(words, order, objdump, *options):
    """Yields the word, the mnemonic and the operands of each valid instruction."""
    with open("words.bin", "wb") as file:
        file.write(b"".join(word.to_bytes(4, order) for word in words))
    text = subprocess.check_output([objdump, "-Dz", "-b", "binary", *options, "words.bin"], text=True)
    for at, name, operands in re.findall(r"^ *(\w+):\t.*?\t([a-z]\S*)[ \t]*(.*)", text, re.MULTILINE):
        yield words[int(at, 16) // 4], name, operands


def powerpc_cases():
    # Many forms are valid only with some fields clear.
    fields = [(20, 21, 22), (20, 21, 0), (20, 0, 22), (20, 0, 0), (0, 21, 22), (0, 0, 0)]
    words = [opcode << 26 | d << 21 | a << 16 | b << 11 | low for opcode in range(64) for d, a, b in fields
             for low in range(2048 if opcode in (4, 19, 31, 59, 63) else 4)]
    for core in "e500x2", "e500mc", "750cl":
        for word, name, operands in disassemble(
                [word for word in words if core == "e500x2" or word >> 26 not in (4, 56, 57, 60, 61)], "big",
                "powerpc-linux-gnu-objdump", "-m", "powerpc", "-EB", f"-M{core},raw"):
            # Branches have tests of their own. The rest are privileged, or need a device.
            if not re.match(r"b(c|l|$|a)|tlb|m[ft](dcr|sr|msr|apidi)|e[cv].*(wx|epx)$|.*(ep|[bhwd]d)x$|attn|dsn", name):
                yield word, f"{name} {operands}", powerpc_writes(name, operands), 0xffffffff


def powerpc_writes(name, operands):
    first = re.match(r"r(\d+)", operands)
    written = set()
    if first and not re.match(r"st|evst|mt|tw|trap|cmp[^b]|dcb|icb|wrtee|msg", name):
        written.add(int(first[1]))
    if re.fullmatch(r"(l|st)\w+ux?", name):
        written.add(int(re.search(r",[^r]*r?(\d+)", operands.replace("(0)", "(r0)"))[1]))
    if name == "lmw":
        # The decoder's r2 is the link register.
        written = set(range(int(first[1]), 32)) - {2}
    if name in ("lswi", "lswx"):
        # As compilers use it: at most 32 bytes, from r5 on.
        written |= set(range(5, 13))
    if name == "ori" and operands == "r0,r0,0":
        written = set()
    return sum(1 << number for number in written)


def arm64_cases():
    generator = random.Random(1)
    words = []
    for _ in range(60000):
        word = generator.getrandbits(32)
        # Fields of all zeros or ones are common in encodings, and x29 to sp matter most.
        for low in 0, 5, 10, 16:
            word = word & ~(31 << low) | generator.choice([word >> low & 31] * 2 + [0, 31, 29 + low % 2]) << low
        words.append(word)
    for word, name, operands in disassemble(words, "little", "aarch64-linux-gnu-objdump", "-m", "aarch64",
                                            "-Mno-aliases"):
        # Scalable matrices, 64-byte accesses, memory copies and transactions are beyond any embedded core.
        if word >> 25 & 15 and not re.match(r"(ld|st)64b|cpy[fpme]|set[gpme]|tstart|ttest|sysl|eret|drps", name):
            # A decoder may give up on a value that it could have kept, but not in the middle of a frame.
            is_plain = word >> 25 & 15 != 2 and word >> 27 & 7 != 1 and word >> 24 & 63 != 0x19
            yield word, f"{name} {operands}", arm64_writes(name, operands), 7 << 29 if is_plain else 0


def arm64_writes(name, operands):
    def mask(operand):
        found = re.fullmatch(r"[xw](\d+)|w?sp", operand)
        return 1 << int(found[1] or 31) if found else 0

    listed = re.split(r",\s*|\s+//", operands) + [""] * 2
    results = 1
    if re.match(r"stl?x[rp]", name):
        results = 1
    elif re.match(r"st|b(l|r|$|c?\.)|ret|[ct]bn?z|ccm|cterm|rmif|setf|wf[ei]t|prf", name):
        results = 0
    elif re.match(r"ldn?p|lda?xp|casp", name):
        results = 2
    elif re.match(r"swp|ld(add|clr|eor|set|[su]m(ax|in))", name):
        listed = listed[1:]
    written = mask(listed[0]) * (results > 0) | mask(listed[1]) * (results > 1)
    base = re.search(r"\[(x\d+|sp)[^]]*\](!|, )", operands)
    return written | (mask(base[1]) if base else 0)


def main(machine):
    cases = list(powerpc_cases() if machine == "powerpc" else arm64_cases())
    answers = subprocess.check_output(["list_writes", machine], text=True,
                                      input="".join(f"{case[0]:x}\n" for case in cases)).split()
    faults = {}
    for (word, text, written, exact), answer in zip(cases, answers, strict=True):
        if answer == "invalid" or written & ~int(answer, 16) or int(answer, 16) & exact & ~written:
            faults.setdefault(text.split()[0], f"{word:08x} {text}: {answer}, not {written:x}")
    print(*faults.values(), len({case[1].split()[0] for case in cases}), sep="\n")


main(sys.argv[1])
