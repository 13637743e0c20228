#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""links.py PAGE...: lists the relative links and anchors of Markdown pages that lead nowhere."""
import collections
import pathlib
import re
import sys
from collections.abc import Iterator


def prose_of(page: pathlib.Path) -> str:
    """The page with its code blocks blank, so that lines keep their numbers."""
    return re.sub(r"(?m)^```(?s:.*?)^```|(?<=\n\n)(^(    |\t).*\n)+",
                  lambda block: "\n" * block[0].count("\n"), page.read_text())


def anchors_of(page: pathlib.Path) -> set[str]:
    """As GitHub makes them: lower case, no punctuation, and a number for a heading that repeats."""
    headings = (re.sub(r"\]\(.*?\)", "", text) for text in re.findall(r"(?m)^#+ (.*)", prose_of(page)))
    counts = collections.Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)
    return {f"{name}-{i}" if i else name for name, count in counts.items() for i in range(count)}


def broken_links(page: pathlib.Path) -> Iterator[str]:
    for number, line in enumerate(prose_of(page).splitlines(), 1):
        for link in re.findall(r"(?:\]\(|^\[[^]]+\]: +)([^) ]+)", re.sub(r"`[^`]*`", "", line)):
            if re.match(r"[a-z]+:", link):
                continue
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists():
                yield f"{page}:{number}: no such file: {link}"
            elif anchor and not (target.suffix == ".md" and anchor in anchors_of(target)):
                yield f"{page}:{number}: no such heading: {link}"


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in broken_links(pathlib.Path(name))) or 0)
