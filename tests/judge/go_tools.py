# SPDX-License-Identifier: GPL-2.0
"""What Go's own tools say about a Go program, which may be stripped."""
import pathlib
import subprocess
from typing import NamedTuple

# Where a goroutine, a thread or a signal's handler begins, and what switches to a thread's own stack.
ROOTS = {"gogo", "time.now"} | {"runtime." + name for name in (
    "goexit", "rt0_go", "mstart", "sigtramp", "cgoSigtramp", "systemstack", "mcall", "morestack", "morestack_noctxt",
    "gogo", "asmcgocall", "cgocallback", "nanotime1", "walltime", "vdsoCall")}
# A signal's handler makes any instruction seem to have called these.
INJECTED = {"runtime.sigpanic", "runtime.asyncPreempt"}


class Source(NamedTuple):
    function: str
    file: str
    line: int


def sources(path: pathlib.Path, addresses: list[int]) -> list[Source]:
    """The function is '?' outside Go code."""
    lines = subprocess.run(["go", "tool", "addr2line", str(path)], input="".join(f"{one:#x}\n" for one in addresses),
                           check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    places = (line.rpartition(":") for line in lines[1::2])
    return [Source(function, file, int(line)) for function, (file, _, line) in zip(lines[::2], places)]
