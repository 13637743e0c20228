#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""judge_kernel.py VMLINUX <STACKS: judges the kernel frames of 'list_stacks.py --kernel-offsets'.

It reads the kernel's instructions and symbols, and no unwind rule. The frames are right if
- every caller is at a call instruction, unless an exception interrupted it, and
- that call's target is the next frame's function, or jumps lead from there to it.
They are whole if the outermost is also where the kernel is entered. A call through a pointer may lead
anywhere, and a module's frames are taken on trust.

Prints 'SAMPLES PERCENT_WHOLE TRUNCATED WRONG', and to standard error each stack that is not whole.
A stack that ends early and is not marked is wrong.
"""
import bisect
import collections
import functools
import pathlib
import re
import sys
from typing import Optional

from binary import DECODERS, output_of
from instructions import Flow, Instruction

# Assembly that takes an exception or a system call, and may set a return address by hand.
ENTRY_CODE = {
    "AArch64": r"el[01][th]_(64|32)_(sync|irq)|el[01]_(sync|irq)(_compat|_naked)?|"
               r"ret_(to_user|from_fork)|work_pending",
    "ARM": r"__(irq|[dp]abt|und)_(usr|svc).*|(__)?ret_.*|.*work_pending|vector_.*|local_restart|__sys_trace.*|"
           r"svc_preempt|call_fpe|do_vfp|vfp_(support_entry|hw_state_valid|reload_hw)",
    "PowerPC": r"[A-Z]\w+|ret_from_.*|interrupt_return|transfer_to_.*|syscall_exit.*|start_kernel_thread|"
               r"handle_page_fault|do_user_signal|recheck|syscall_dotrace.*|do_resched|do_work|"
               r"user_exc_return|restore_user",
}
BOOT_CODE = (r"(secondary_)?start_kernel|(arch_call_)?rest_init|__(primary|secondary)_switched|set_ivor|"
             r"__secondary_start")
# Entry code that only the kernel's own exceptions reach, so that something must lie below it.
NESTED_ENTRY_CODE = r"el1.*|.*_svc.*|svc_preempt"
# PowerPC's chains for perf have no frame of an exception's vector, so these seem to interrupt by themselves.
POWERPC_HANDLERS = r"do_page_fault|timer_interrupt|do_IRQ|irq_exit|interrupt_exit_kernel_prepare|\w+_exception"
MAX_FIXUP_BYTES = 32


class Kernel:
    def __init__(self, path: pathlib.Path) -> None:
        self.data = path.read_bytes()
        headers = output_of("readelf", "-W", "-hS", str(path))
        self.machine: str = re.findall(r"Machine: +(\w+)", headers)[0]
        self.sections = [(int(address, 16), int(size, 16), int(offset, 16)) for address, offset, size in re.findall(
            r"PROGBITS +(\w+) (\w+) (\w+) \w+ +W?AX", headers)]
        symbols = re.findall(r"(\w+) +(\w+) (FUNC|NOTYPE) +\w+ +\w+ +\d+ ([^$.\s]\S*)",
                             output_of("readelf", "-W", "-s", str(path)))
        self.stext = next(int(value, 16) for value, _, _, name in symbols if name == "_stext")
        self.thumb = next(int(value, 16) & 1 for value, _, _, name in symbols if name == "schedule")
        self.names: dict[int, list[str]] = collections.defaultdict(list)
        self.sizes: dict[int, int] = collections.defaultdict(int)
        for value, size, _, name in symbols:
            self.names[int(value, 16) & ~1].append(name)
            self.sizes[int(value, 16) & ~1] |= int(size, 0)
        self.starts = sorted(self.names)

    def function(self, address: int) -> int:
        return self.starts[bisect.bisect_right(self.starts, address) - 1]

    def is_in(self, pattern: str, address: int) -> bool:
        return any(re.fullmatch(pattern, name) for name in self.names[self.function(address)])

    def describe(self, address: int) -> str:
        return f"{self.names[self.function(address)][-1]}+{address - self.function(address):#x}"

    def instruction(self, address: int) -> Instruction:
        at = next((offset + address - start for start, size, offset in self.sections if 0 <= address - start < size), 0)
        return DECODERS[self.machine][self.thumb].decode(self.data[at:at + 4], address | self.thumb)

    def call_ending_at(self, last_byte: int) -> Optional[Instruction]:
        if (last_byte + 1) % (2 if self.thumb else 4):
            return None
        candidates = ((size, self.instruction(last_byte + 1 - size)) for size in ((4, 2) if self.thumb else (4,)))
        return next((one for size, one in candidates if one.size == size and one.flow is Flow.CALL), None)

    def destination(self, target: int) -> int:
        """The function that a branch there leads to. The linker's veneers have no symbols."""
        start, there = self.function(target & ~1), self.instruction(target & ~1)
        is_veneer = 0 < self.sizes[start] <= (target & ~1) - start and there.flow is Flow.JUMP
        return self.function(there.target & ~1) if is_veneer and there.target is not None else start

    def owner(self, address: int) -> int:
        """The function that this code is part of. A fault's fixup may lie behind all others, and jumps back."""
        if all(name.endswith("_text_end") for name in self.names[self.function(address)]):
            onwards = map(self.instruction, range(address & ~3, address + MAX_FIXUP_BYTES, 4))
            address = next((one.target for one in onwards if one.flow is Flow.JUMP and one.target), address)
        return self.function(address)

    @functools.cache
    def successors(self, start: int) -> set[Optional[int]]:
        """The functions that this one jumps or runs into. None stands for a jump through a pointer."""
        following = self.starts[bisect.bisect_right(self.starts, start)]
        found: set[Optional[int]] = set() if 0 < self.sizes[start] <= following - start else {following}
        address = start
        while address < min(following, start + (self.sizes[start] or 4096)):
            one = self.instruction(address)
            if one.flow is Flow.JUMP and one.target is not None:
                found.add(self.destination(one.target))
            elif one.flow is Flow.JUMP and re.match(r"br x1[67]|bx|mov pc|bctr", one.text):
                found.add(None)
            address += one.size
        # A static call's trampoline gets its target when the kernel runs.
        return {None} if self.is_in("__SCT__.*", start) else found

    @functools.cache
    def leads_to(self, target: int, function: int) -> bool:
        seen: set[Optional[int]] = {self.destination(target)}
        pending = [self.destination(target)]
        while pending and not seen & {function, None}:
            new = self.successors(pending.pop(0)) - seen
            seen |= new
            pending += [start for start in new if start is not None]
        return bool(seen & {function, None})

    @functools.cache
    def fault_between(self, caller: int, callee: Optional[int]) -> str:
        entry = ENTRY_CODE[self.machine]
        was_interrupted = caller % 2 == 0  # a call is given by its last byte
        if callee is not None and was_interrupted and self.is_in(entry, callee):
            return ""
        if callee is not None and self.machine == "PowerPC" and self.is_in(POWERPC_HANDLERS, callee):
            return ""
        if self.is_in("set_ivor", caller):  # which goes to start_kernel() by rfi
            return ""
        call = self.call_ending_at(caller)
        if not call:
            return "" if self.is_in(entry, caller) else f"{self.describe(caller)} is not at a call"
        if callee is None or call.target is None or self.leads_to(call.target, self.owner(callee)):
            return ""
        return f"the call at {self.describe(caller)} cannot lead to {self.describe(callee)}"

    def is_root(self, address: Optional[int]) -> bool:
        return (address is not None and self.is_in(f"{ENTRY_CODE[self.machine]}|{BOOT_CODE}", address)
                and not self.is_in(NESTED_ENTRY_CODE, address))

    def fault(self, addresses: list[Optional[int]], is_marked: bool) -> str:
        """The outermost comes first, and None is in a module."""
        for caller, callee in zip(addresses, addresses[1:]):
            if caller is not None and self.fault_between(caller, callee):
                return self.fault_between(caller, callee)
        return "" if is_marked or self.is_root(addresses[0]) else "it ends early, and is not marked"


def main() -> None:
    kernel = Kernel(pathlib.Path(sys.argv[1]))
    counts: collections.Counter[str] = collections.Counter()
    for samples, process, *frames in map(str.split, sys.stdin):
        inner = [frame for frame in frames if re.match(r"\[(?!vdso|sigpage|vectors|anon|jit|unknown).*\].*\+0x", frame)]
        if not inner:
            continue
        addresses = [kernel.stext + int(frame.rpartition("+")[2], 16) & (1 << 64) - 1
                     if frame.startswith("[kernel]") else None for frame in inner]
        is_marked = frames[:-len(inner)][-1:] == ["[truncated]"]
        fault = kernel.fault(addresses, is_marked)
        verdict = "wrong" if fault else "whole" if kernel.is_root(addresses[0]) else "truncated"
        counts[verdict] += int(samples)
        if verdict != "whole":
            print(samples, verdict, f"({fault})" if fault else "", process,
                  *(kernel.describe(address) if address else frame for address, frame in zip(addresses, inner)),
                  file=sys.stderr)
    judged = sum(counts.values())
    print(judged, counts["whole"] * 10000 // max(judged, 1) / 100, counts["truncated"], counts["wrong"])


if __name__ == "__main__":
    main()
