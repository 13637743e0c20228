#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""
deadlines.py FAULT OUTPUT REPORT: checks that each miss which control-loop has printed to OUTPUT is
explained by one of the first entries of REPORT, from 'report --waits --format json'.
Exits with 3 if the late cycle has no sample in its usual work.
"""
import json
import re
import sys

MS = 1e6
WORK_MS = 1.1  # of each cycle, in pid_step()

fault, output, report = sys.argv[1], open(sys.argv[2]).read(), json.load(open(sys.argv[3]))
misses_ms = [float(ms) for ms in re.findall(r"^MISS .* (\S+) ms$", output, re.M)]


def first(*kinds):
    return [wait for wait in report["waits"] if wait["kind"] in kinds and wait["comm"] == "control"][:3]


def meanwhile_ms(wait, comm, function):
    return sum(part["ns"] for part in wait["meanwhile"] if (part["comm"], part["function"]) == (comm, function)) / MS


def near(a, b):
    return abs(a - b) <= 1


def explains(miss_ms):
    if fault == "lock":
        return [wait for wait in first("lock")
                if wait["function"] == "read_setpoint" and near(wait["ns"] / MS, miss_ms - WORK_MS)
                and wait["waker:comm"] in ("config", None) and wait["meanwhile"]]
    if fault == "spike":
        return [wait for wait in first("run")
                if wait["function"] == "rebuild_table" and near(wait["ns"] / MS, miss_ms)
                and near(meanwhile_ms(wait, "control", "rebuild_table"), miss_ms - WORK_MS)]
    if fault == "fsync":
        return [wait for wait in first("run")
                if wait["function"] == "save_state" and near(wait["ns"] / MS, miss_ms)
                and near(meanwhile_ms(wait, "control", "pid_step"), WORK_MS)]
    delayed = [wait for wait in first("preempted", "woken")
               if near(wait["ns"] / MS, miss_ms - WORK_MS)
               and near(meanwhile_ms(wait, "hog", "hog_work"), wait["ns"] / MS)]
    if delayed or report["scheduling"]["delays"]:
        return delayed
    return [wait for wait in first("sleep") if near(meanwhile_ms(wait, "hog", "hog_work"), 25)]


if fault == "fsync" and not misses_ms:
    assert first("run")[0]["function"] == "save_state"
    print("fsync: in time, as on tmpfs; save_state is the longest run")
assert misses_ms or fault == "fsync", "no deadline was missed"
for miss_ms in misses_ms:
    waits = explains(miss_ms)
    if not waits and fault in ("spike", "fsync") and not meanwhile_ms(first("run")[0], "control", "pid_step"):
        print(f"{fault}: no sample fell into pid_step")
        sys.exit(3)
    assert waits, f"nothing explains the miss of {miss_ms} ms"
    report["waits"].remove(waits[0])
    print(f"{fault}: late by {miss_ms} ms;", *(waits[0][key] for key in ("kind", "function", "ns", "waker:comm")))
