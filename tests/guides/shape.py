# SPDX-License-Identifier: GPL-2.0
"""
Compares the output that a page shows with what a command printed.

Numbers, spacing and blank lines are free. A line that begins with a number is a row, and the rows
between two other lines may come in any order. "..." stands for any lines, or for the rest of one.
"""
import re

CUT = "..."
NOTHING = "<nothing>"
# What may change from run to run. Each becomes a 0, in this order.
FREE = [re.compile(pattern) for pattern in (
    r"\d{4}-\d\d-\d\dT[\d:.]+Z",  # a date
    r"\d\.\d+e[-+]\d+",
    r"\b(?=[a-f]*\d)[0-9a-f]{5,}\b",  # an address or a build ID
    r"(?<!\w)[-+~]?(0x[0-9a-f]+|\d+(\.\.?\d+)?)([kMG]\b| [KMG]iB|%)?\*?",  # a number or a range, with diff's star
    r"(?<!\S)-(?!\S)",  # a value that was not measured
    r"^ *0 +0(?=:)",  # an instruction has a share only if a sample fell on it
)]


def shape_of(line: str) -> str:
    line = re.sub(r"(?<=\d) ms\b", " s", line)  # a time's unit follows from its size
    for pattern in FREE:
        line = pattern.sub("0", line)
    return " ".join(line.split())


def cells_of(line: str) -> list[str]:
    """A time of nothing is printed as a bare 0, and in another run it may be a short time."""
    line = re.sub(r"(?<!\S)0(?!\S| m?s\b)", NOTHING, line)
    return re.sub(r"\b0 s\b", "0s", shape_of(line)).split()


def differs_only_in_zeros(shown: str, printed: str) -> bool:
    ours, theirs = cells_of(shown), cells_of(printed)
    return len(ours) == len(theirs) and all(
        a == b or {a, b} in ({NOTHING, "0"}, {NOTHING, "0s"}) for a, b in zip(ours, theirs, strict=True))


def fits(shown: str, printed: str) -> bool:
    if shown.endswith(" " + CUT):
        return (shape_of(printed) + " ").startswith(shape_of(shown[:-len(CUT)]) + " ")
    return shape_of(shown) == shape_of(printed) or differs_only_in_zeros(shown, printed)


def is_row(line: str) -> bool:
    return shape_of(line).startswith("0")


def rows_difference(shown: list[str], printed: list[str]) -> str | None:
    left = list(printed)
    # The longest first, so that a row that was cut short does not take the line of a whole one.
    for row in sorted((line for line in shown if line.strip() != CUT), key=lambda line: -len(shape_of(line))):
        match = next((line for line in left if fits(row, line)), None)
        if match is None:
            return f"shown, but not printed: {row}"
        left.remove(match)
    if left and not any(line.strip() == CUT for line in shown):
        return f"printed, but not shown: {left[0]}"
    return None


def difference(shown: list[str], printed: list[str]) -> str | None:
    """Tells of one way in which they differ, if there is any."""
    shown = [line for line in shown if line.strip()]
    printed = [line for line in printed if line.strip()]
    fixed = next((i for i, line in enumerate(shown) if line.strip() != CUT and not is_row(line)), None)
    if fixed is None:
        return rows_difference(shown, printed)
    found: str | None = f"shown, but not printed there: {shown[fixed]}"
    for at, line in enumerate(printed):
        if fits(shown[fixed], line):
            found = rows_difference(shown[:fixed], printed[:at]) or difference(shown[fixed + 1:], printed[at + 1:])
            if found is None:
                break
    return found
