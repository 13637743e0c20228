# SPDX-License-Identifier: GPL-2.0
"""What Go's own tools say about a Go program, which may be stripped."""
import pathlib
import re
import subprocess
from typing import NamedTuple

from binary import output_of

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


def c_code_bytes(path: pathlib.Path) -> int:
    """Without symbols the tools take Go's code to begin with .text, where C's may come first."""
    sections = {name: (int(address, 16), int(offset, 16)) for name, address, offset in re.findall(
        r"\] (\.\S+) +\w+ +(\w+) (\w+) ", output_of("readelf", "-SW", str(path)))}
    if ".symtab" in sections or ".gopclntab" not in sections:
        return 0
    header = path.read_bytes()[sections[".gopclntab"][1]:][:32]
    word = header[7]
    start = int.from_bytes(header[8 + 2 * word:][:word], "little") if header[0] in (0xf0, 0xf1) else 0
    return start and start - sections[".text"][0]


def sources(path: pathlib.Path, addresses: list[int]) -> list[Source]:
    """The function is '?' outside Go code."""
    shift = c_code_bytes(path)
    lines = subprocess.run(["go", "tool", "addr2line", str(path)], check=True, stdout=subprocess.PIPE, text=True,
                           input="".join(f"{max(one - shift, 0):#x}\n" for one in addresses)).stdout.splitlines()
    places = (line.rpartition(":") for line in lines[1::2])
    return [Source(function, file, int(line)) for function, (file, _, line) in zip(lines[::2], places)]
