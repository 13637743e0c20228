# SPDX-License-Identifier: GPL-2.0
"""trace_readers.py READER TRACE [ARGUMENT...]: reads a trace, and prints 'PROCESS;THREAD;OUTER;INNER NANOSECONDS'.

The reader 'rules' holds the file to what Perfetto's documentation and importer ask of the Trace Event Format, and
also prints its arrows and instants. The reader 'speedscope' is that program, from the folder given, in a browser.
"""
import base64
import collections
import json
import os
import re
import sys

from browser import Browser

PERFETTO_MAX_DEPTH = 512


def frame_name(event):
    """As speedscope shows it."""
    arguments = json.dumps(event["args"], separators=(",", ":"), ensure_ascii=False) if "args" in event else ""
    return f"{event['name']} {arguments}".removesuffix(" ")


def print_sums(sums):
    for path, ns in sorted(sums.items()):
        if ns:
            print(";".join(path), ns)


def read_names(events):
    """The names of each lane's process and thread."""
    names = {"process_name": {}, "thread_name": {}}
    owners = {}
    for event in events:
        assert all(type(event[key]) is int and 0 < event[key] < 2**31 for key in ("pid", "tid")), event
        assert isinstance(event["name"], str) and event["name"], event
        if event["ph"] == "M":
            key = event["pid"] if event["name"] == "process_name" else (event["pid"], event["tid"])
            assert event["args"]["name"] and key not in names[event["name"]], event
            names[event["name"]][key] = event["args"]["name"]
        if event["name"] == "thread_name":
            assert owners.setdefault(event["tid"], event["pid"]) == event["pid"], event
    return {key: (names["process_name"][key[0]], name) for key, name in names["thread_name"].items()}


def rules(path):
    with open(path, encoding="utf-8") as file:
        events = json.load(file)["traceEvents"]
    names = read_names(events)
    stacks, since, awaited = collections.defaultdict(list), {}, collections.defaultdict(list)
    sums, starts, used_ids = collections.Counter(), {}, set()
    # The order of the file decides between equal times.
    for event in sorted((event for event in events if event["ph"] != "M"), key=lambda event: event["ts"]):
        lane, ns = (event["pid"], event["tid"]), round(event["ts"] * 1000)
        stack = stacks[lane]
        assert ns >= 0, event
        if stack:
            sums[(*names[lane], *(frame_name(begun) for begun in stack))] += ns - since[lane]
        since[lane] = ns
        if event["ph"] == "B":
            stack.append(event)
            assert len(stack) <= PERFETTO_MAX_DEPTH, event
            for source in awaited.pop(lane, []):
                print(f"arrow from {source} to {names[lane][1]};{event['name']} at {ns}")
        elif event["ph"] == "E":
            begun = stack.pop()
            assert frame_name(begun) == frame_name(event) and begun["ts"] < event["ts"], event
        elif event["ph"] == "s":
            assert stack and event["id"] not in used_ids, event
            used_ids.add(event["id"])
            starts[event["id"], event["cat"], event["name"]] = f"{names[lane][1]};{stack[-1]['name']}"
        elif event["ph"] == "f":
            awaited[lane].append(starts.pop((event["id"], event["cat"], event["name"])))
        else:
            assert event["ph"] == "i" and event["s"] == "g", event
            print(f"instant {event['name']} at {ns}")
    assert not any(stacks.values()) and not starts and not awaited
    print_sums(sums)


def open_in_speedscope(browser, path, folder):
    """As its own command does it."""
    with open(path, "rb") as trace, open("load.js", "w") as script:
        script.write(f"speedscope.loadFileFromBase64('trace.json', '{base64.b64encode(trace.read()).decode()}')")
    browser.open(f"{folder}/index.html#localProfilePath={os.path.abspath('load.js')}")
    browser.value("new Promise(done => setInterval(() => document.title.startsWith('trace') && done(), 20))")


def speedscope(path, folder, screenshot=None, lane="0"):
    with Browser() as browser:
        open_in_speedscope(browser, path, folder)
        saved = json.loads(browser.value("""new Promise(done => {
            HTMLAnchorElement.prototype.click = () => {};
            URL.createObjectURL = blob => done(blob.text());
            dispatchEvent(new KeyboardEvent('keydown', {key: 's', ctrlKey: true}));
        })"""))
        complaints = [call for call in browser.seen("Runtime.consoleAPICalled") if call["type"] in ("warning", "error")]
        assert not complaints and not browser.seen("Runtime.exceptionThrown"), complaints
        if screenshot:
            for _ in range(int(lane)):
                browser.value("dispatchEvent(new KeyboardEvent('keypress', {key: 'n'}))")
                browser.settle()
            browser.settle()
            browser.screenshot(screenshot)
    sums = collections.Counter()
    for profile in saved["profiles"]:
        stack, since = list(re.fullmatch(r"(.*) \(pid \d+\), (.*) \(tid \d+\)", profile["name"]).groups()), 0
        for event in profile["events"]:
            ns = round(event["at"] * 1000)
            sums[tuple(stack)] += ns - since if len(stack) > 2 else 0
            since = ns
            if event["type"] == "O":
                stack.append(saved["shared"]["frames"][event["frame"]]["name"])
            else:
                stack.pop()
    print_sums(sums)


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")
    {"rules": rules, "speedscope": speedscope}[sys.argv[1]](*sys.argv[2:])
