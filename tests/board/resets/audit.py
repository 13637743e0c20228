#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""audit.py BOOTS FOLDER: holds the reports that random.sh has left in FOLDER against what each of BOOTS ran."""
import collections
import csv
import json
import re
import sys

PERIOD_NS = 1e9 / 97
CHAIN = ["main", "control_loop", "step", "runaway"]

hog_of = dict(line.split() for line in open(sys.argv[1]))
folder = sys.argv[2]


def rows(name):
    return list(csv.DictReader(open(f"{folder}/{name}")))


def sum_of(row, ending):
    return sum(int(value or 0) for column, value in row.items() if column.endswith(ending))


def check_each_program_is_in_its_own_boot():
    """A boot in which no collector got to start has an ID that the box made up."""
    pairs = {(row["boot"], row["comm"]) for row in rows("rows") + rows("marked") if row["comm"].startswith("hog-")}
    assert len(pairs) == len(dict(pairs)) == len({hog for _, hog in pairs}), sorted(pairs)
    assert all(hog_of.get(boot, hog) == hog for boot, hog in pairs), sorted(pairs)
    assert len(pairs) >= 0.8 * len(hog_of), sorted(pairs)


def check_no_boot_has_more_samples_than_time():
    """One CPU counts a cycle each nanosecond, idle or not. Returns the most that a boot has too much."""
    end_ns, sampled_ns = collections.Counter(), collections.Counter()
    for boot, _, end_ms, *_ in map(str.split, open(f"{folder}/audit")):
        end_ns[boot] = max(end_ns[boot], int(end_ms) * 1e6)
    for row in rows("rows"):
        sampled_ns[row["boot"]] += sum_of(row, ":count")
    excess = {boot: ns - end_ns[boot] for boot, ns in sampled_ns.items()}
    assert max(excess.values()) <= 3 * PERIOD_NS, excess
    return max(excess.values())


def check_each_reset_has_one_mark():
    """The box holds four runs, so a fifth reset before any collector has saved them loses one."""
    boots = [each["boot"] for each in json.load(open(f"{folder}/json"))["incidents"] if each["kind"] == "reset"]
    assert len(boots) == len(set(boots)), boots
    assert 0.98 * len(hog_of) <= len(boots) <= len(hog_of), boots
    return len(boots)


def check_stacks_are_the_programs_own():
    stacks = [line.rsplit(" ", 1)[0] for line in open(f"{folder}/stacks")]
    for stack in stacks:
        frames = stack.split(";")
        own = [frame for frame in frames if frame in CHAIN]
        start = CHAIN.index(own[0]) if own and "[truncated]" in frames else 0
        assert own == CHAIN[start:start + len(own)], stack
        assert not re.search(r"damaged|^hog-\d+;.*hog-\d+\+0x", stack), stack
    assert sum(stack.endswith("runaway") for stack in stacks) >= 0.8 * len(hog_of), stacks


check_each_program_is_in_its_own_boot()
check_stacks_are_the_programs_own()
excess_ns = check_no_boot_has_more_samples_than_time()
print(
    f"{len(hog_of)} resets, {check_each_reset_has_one_mark()} marks,",
    f"{sum(sum_of(row, ':samples') for row in rows('rows'))} samples;",
    f"those of a boot stand for its length {excess_ns / 1e6:+.0f} ms at most",
)
