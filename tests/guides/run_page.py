#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""
run_page.py PAGE: runs the commands that a Markdown page shows, and compares their output with the page's.

Every code block must be indented, and begin with a prompt. "$ " runs in ./desk, which is also its
home. "board# " runs on the emulated qemu-arm64 in a copy of ./board, after the script "boot" there;
such commands share one boot until a "$ " comes between them. The lines below a command are its
output, which must have the same shape (see shape.py). Where there are none, only its status counts.

Comments, which do not show when the page is rendered, may say more:

    <!-- test: board# COMMAND -->   a command that sets the scene; "$ " too
    <!-- test: status N -->         the next command's exit status, if it is not 0
    <!-- test: boot BOARD OPTION... -->   another board for the commands that follow
"""
import dataclasses
import itertools
import os
import pathlib
import re
import subprocess
import sys

import shape

TOP = pathlib.Path(__file__).resolve().parents[2]
PROMPT = re.compile(r"(board#|\$) (.+)")


@dataclasses.dataclass
class Command:
    place: str
    board: str  # the arguments of boards/run; empty for the workstation
    text: str
    wanted_status: int
    shown: list[str] = dataclasses.field(default_factory=list)
    status: int | None = None
    printed: str = ""


def read_page(page: pathlib.Path) -> list[Command]:
    commands: list[Command] = []
    board, status, in_block = "qemu-arm64", 0, False
    for number, line in enumerate(page.read_text().expandtabs(4).splitlines(), 1):
        place = f"{page}:{number}"
        mark = re.fullmatch(r"<!-- test: (.*) -->", line)
        code = line[4:] if line.startswith("    ") else None
        if prompt := PROMPT.fullmatch(mark[1] if mark else code or ""):
            commands.append(Command(place, "" if prompt[1] == "$" else board, prompt[2], status))
            status, in_block = 0, not mark
        elif mark and mark[1].startswith("status "):
            status, in_block = int(mark[1].removeprefix("status ")), False
        elif mark and mark[1].startswith("boot "):
            board, in_block = mark[1].removeprefix("boot "), False
        elif code is not None and in_block:
            commands[-1].shown.append(code)
        elif code is not None or re.search(r"```|~~~|<pre|<!--|^\W*(board#|\$) ", line):
            sys.exit(f"{place}: this is no indented command with a prompt, and no mark that the test knows: {line}")
        elif line:
            in_block = False
    return commands


def run_on_workstation(commands: list[Command]) -> None:
    desk = os.path.abspath("desk")
    environment = {**os.environ, "HOME": desk, "PATH": f"{TOP}/tests/guides/stand-ins:{os.environ['PATH']}"}
    for command in commands:
        done = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", command.text], cwd=desk, env=environment,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        command.status, command.printed = done.returncode, done.stdout


def run_on_board(board: str, commands: list[Command]) -> None:
    script = "set -o pipefail; . ./boot\n"
    for number, command in enumerate(commands):
        script += f"{{ {command.text}\n}} >/work/.printed{number} 2>&1; echo $? >/work/.status{number}\n"
    subprocess.run([str(TOP / "boards/run"), *board.split(), "--icount", "--with-programs", "--dir", "board",
                    "--", script], check=True)
    for number, command in enumerate(commands):
        printed, status = (pathlib.Path(f"board/.{name}{number}") for name in ("printed", "status"))
        command.status, command.printed = int(status.read_text()), printed.read_text()
        printed.unlink()
        status.unlink()


def fault_of(command: Command) -> str | None:
    if command.status != command.wanted_status:
        return f"exit status {command.status}, not {command.wanted_status}"
    return shape.difference(command.shown, command.printed.splitlines()) if command.shown else None


def main() -> None:
    commands = read_page(pathlib.Path(sys.argv[1]))
    if not commands:
        sys.exit(f"{sys.argv[1]} shows no command")
    for board, group in itertools.groupby(commands, lambda command: command.board):
        if board:
            run_on_board(board, list(group))
        else:
            run_on_workstation(list(group))
    for command in commands:
        print("board#" if command.board else "$", command.text)
        print(command.printed, end="")
    faults = [f"{command.place}: {command.text}: {fault}" for command in commands if (fault := fault_of(command))]
    sys.stdout.flush()
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
