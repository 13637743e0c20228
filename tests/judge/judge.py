#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""judge.py FOLDER... <STACKS: judges the user frames of list_stacks.py's stacks by the programs' code.

It shares nothing with fieldprof's unwinder, and reads no unwind rule. A stack is whole if
- its outermost frame is in the code at an ELF entry point, in clone(), or in one of Go's roots, and
- every caller is at a call instruction, and
- jumps lead from that call's target to the next frame, through PLT stubs and tail calls.
A call through a pointer may lead anywhere, so a frame skipped just below one goes unseen.

Prints 'SAMPLES PERCENT_WHOLE TRUNCATED WRONG STACKLESS', and to standard error each stack that is
not whole. The stackless samples had no user stack to walk, and are not among the others.
"""
import collections
import functools
import pathlib
import sys
from typing import NamedTuple, Optional, Union

from binary import Binary, build_id
from go_tools import INJECTED, ROOTS, sources
from instructions import Flow, Instruction
from reach import reach_of

# Below these the task has no user memory, or it has not yet run in what it has.
WITHOUT_USER_STACK = {"[kernel]" + name for name in ("do_exit", "load_elf_binary", "kthread")}
KERNEL_PROVIDED = ("[vdso]", "[sigpage]", "[vectors]")


class Place(NamedTuple):
    binary: Binary
    address: int


class Callees(NamedTuple):
    """Where the frame below a call may be."""
    starts: frozenset[Place]
    whole_files: frozenset[Binary]
    anywhere: bool
    imports: frozenset[str]

    def hold(self, binary: Binary, address: int) -> bool:
        return any(start.binary is binary and address in reach_of(*start).addresses for start in self.starts)


class Judge:
    def __init__(self, folders: list[pathlib.Path], frames: set[str]) -> None:
        self.folders = folders
        self.binaries: dict[pathlib.Path, Binary] = {}
        self.files = {name: self.find(name) for name in {frame.rpartition("+")[0] for frame in frames}}
        self.go_functions: dict[str, str] = {}
        for name, binary in self.files.items():
            if binary and b".gopclntab\0" in binary.data:
                own = [frame for frame in frames if frame.startswith(name + "+")]
                found = sources(binary.path, [int(frame.rpartition("+")[2], 16) + binary.bias for frame in own])
                self.go_functions.update(zip(own, (source.function for source in found)))

    def candidates(self, path: str) -> list[pathlib.Path]:
        paths = (folder / end for folder in self.folders for end in (path.lstrip("/"), pathlib.Path(path).name))
        return [path.resolve() for path in paths if path.is_file()]

    def find(self, name: str) -> Optional[Binary]:
        path, _, identity = name.rpartition("@")
        if not identity:
            return None
        for candidate in self.candidates(path):
            if build_id(candidate) == ("" if identity.startswith("code-") else identity):
                return self.open(candidate)
        sys.exit(f"judge.py: no folder has {name}")

    def open(self, path: pathlib.Path) -> Binary:
        """With its libraries, since a skipped frame may have been the only one in its file."""
        if path not in self.binaries:
            self.binaries[path] = Binary(path)
            for name in self.binaries[path].libraries:
                for library in self.candidates("/lib/" + name)[:1]:
                    self.open(library)
        return self.binaries[path]

    def place(self, frame: str) -> Optional[Place]:
        name, _, offset = frame.rpartition("+")
        binary = self.files.get(name)
        return Place(binary, int(offset, 16) + binary.bias) if binary else None

    @functools.cache
    def callees(self, target: Union[Place, str]) -> Callees:
        """For a call of a place, or of an import with that name."""
        starts, names, whole_files, anywhere = set(), set(), set(), False
        pending = [target]
        while pending:
            start = pending.pop()
            if isinstance(start, Place) and start not in starts:
                starts.add(start)
                anywhere |= reach_of(*start).anywhere
                pending += reach_of(*start).imports
            elif isinstance(start, str) and start not in names:
                names.add(start)
                found = [(binary, address) for binary in self.binaries.values()
                         for address in binary.exports.get(start, [])]
                anywhere |= not found
                whole_files |= {binary for binary, address in found if address is None}
                pending += [Place(binary, address) for binary, address in found if address is not None]
        return Callees(frozenset(starts), frozenset(whole_files), anywhere, frozenset(names))

    @functools.cache
    def is_in_longjmp(self, place: Place) -> bool:
        """glibc's routine that switches stacks, which the exported functions call."""
        binary = place.binary
        starts = [start for name in ("_longjmp", "__longjmp_chk") for start in binary.exports.get(name, []) if start]
        called = (one.target for start in starts for one in map(binary.instruction, reach_of(binary, start).addresses)
                  if one.flow is Flow.CALL)
        routines = (reach_of(binary, target).addresses for target in called if target is not None)
        return any(binary.instruction(address).text.startswith(("mr r1,", "xor r1,", "mov sp,"))
                   for routine in routines if routine & {place.address, place.address | 1} for address in routine)

    def can_lead_to(self, binary: Binary, call: Instruction, frame: str) -> bool:
        if call.target is None:
            return True
        name, callee = binary.powerpc_import(call.address, call.target), self.place(frame)
        # The stubs, and the code that calls the loader, come last in the file's text.
        if name and callee and callee.binary is binary and callee.address >= call.target:
            return True
        callees = self.callees(name or Place(binary, call.target))
        if callees.anywhere:
            return True
        if not callee:
            return frame.startswith(KERNEL_PROVIDED) and bool(callees.whole_files)
        if callee.binary in callees.whole_files:
            return True
        there = callee.binary.instructions_over(callee.address)
        if any(name.endswith("setjmp") for name in callees.imports) and self.is_in_longjmp(callee):
            return True
        if callees.imports and (callee.address in callee.binary.plt or is_lazy_binder(callee.binary, there)):
            return True
        return any(callees.hold(callee.binary, one.address) for one in there)

    @functools.cache
    def fault_between(self, caller_frame: str, frame: str) -> str:
        caller = self.place(caller_frame)
        if not caller:
            return "" if caller_frame.startswith(KERNEL_PROVIDED) else f"{caller_frame} is in no file"
        if self.go_functions.get(caller_frame) == "runtime.goexit" or self.go_functions.get(frame) in INJECTED:
            return ""
        calls = [one for one in caller.binary.instructions_over(caller.address) if one.flow is Flow.CALL]
        if not calls:
            return f"{caller_frame} is not at a call"
        if not any(self.can_lead_to(caller.binary, call, frame) for call in calls):
            return f"the call at {caller_frame} cannot lead to {frame}"
        return ""

    @functools.cache
    def is_entry(self, frame: str) -> bool:
        place = self.place(frame)
        if not place:
            return False
        if self.go_functions.get(frame) in ROOTS:
            return True
        binary = place.binary
        starts = [binary.entry, *binary.exports.get("clone", [])]
        if binary.machine == "PowerPC":  # whose _start jumps there through the PLT, and leaves no frame
            starts += binary.exports.get("__libc_start_main", [])
        return any(one.address in reach_of(binary, start).addresses
                   for one in binary.instructions_over(place.address) for start in starts if start is not None)

    @functools.cache
    def ends_signal(self, frame: str) -> bool:
        """Whether it is the trampoline that a signal handler returns to."""
        place = self.place(frame)
        if not place:
            return frame.startswith("[sigpage]") or frame.startswith("[vdso]") and "sig" in frame
        return place.binary.machine == "ARM" and any(
            place.binary.instruction(address).text in ("mov.w r7, #0x77", "mov.w r7, #0xad")
            for address in range((place.address | 1) - 6, place.address + 4, 2))

    def fault(self, frames: list[str]) -> str:
        if not self.is_entry(frames[0]):
            return f"{frames[0]} is no entry point"
        for caller, frame in zip(frames, frames[1:]):
            fault = self.fault_between(caller, frame)
            if fault and not self.ends_signal(caller) and not self.ends_signal(frame):
                return fault
        return ""


def is_lazy_binder(binary: Binary, instructions: list[Instruction]) -> bool:
    """The loader's code behind a PLT stub, which ends by jumping to the function that it has found."""
    reaches = (reach_of(binary, one.address) for one in instructions)
    return binary.is_loader and any(reach.anywhere and not reach.returns for reach in reaches)


def is_kernel(frame: str) -> bool:
    return frame.startswith("[") and not frame.endswith("]") and not frame.startswith(
        (*KERNEL_PROVIDED, "[anon]", "[jit]", "[unknown]"))


def main() -> None:
    lines = [line.split() for line in sys.stdin]
    judge = Judge([pathlib.Path(folder) for folder in sys.argv[1:]],
                  {frame for line in lines for frame in line[2:] if frame.startswith("/")})
    counts: collections.Counter[str] = collections.Counter()
    for samples, process, *frames in lines:
        user, fault = [frame for frame in frames if not is_kernel(frame)], ""
        in_exec_or_exit = any(frame.partition("#")[0] in WITHOUT_USER_STACK for frame in frames)
        if set(user) <= {"[truncated]"} and (in_exec_or_exit or process.startswith("[")):
            verdict = "stackless"
        elif not user or user[0] == "[other]" or "[truncated]" in user:
            verdict = "truncated"
        else:
            fault = judge.fault(user)
            verdict = "wrong" if fault else "whole"
        counts[verdict] += int(samples)
        if verdict in ("truncated", "wrong"):
            print(samples, verdict, f"({fault})" if fault else "", process, *frames, file=sys.stderr)
    judged = counts["whole"] + counts["truncated"] + counts["wrong"]
    print(judged, counts["whole"] * 10000 // max(judged, 1) / 100, counts["truncated"], counts["wrong"],
          counts["stackless"])


if __name__ == "__main__":
    main()
