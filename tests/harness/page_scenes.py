# SPDX-License-Identifier: GPL-2.0
"""page_scenes.py SCENE PAGE [ARGUMENT...]: does in a browser what a reader would, and checks what shows."""
import csv
import re
import sys

from browser import Browser

FLAME_ROW = 18


def table(browser):
    titles, *rows = browser.value(
        "[...document.querySelectorAll('tr')].map(row => [...row.cells].map(cell => cell.textContent))")
    return [dict(zip(titles, row)) for row in rows]


def flame_point(browser, depth, across):
    return browser.point("#flame", across, (depth + 0.5) * FLAME_ROW)


def flame_pixel(browser, depth, across):
    return browser.value(f"""{{
        const canvas = document.querySelector('#flame'), pen = new OffscreenCanvas(1, 1).getContext('2d');
        pen.drawImage(canvas, -Math.round({across} * canvas.width), {-(depth * FLAME_ROW + 1)});
        [...pen.getImageData(0, 0, 1, 1).data];
    }}""")[:3]


def contrast(*colours):
    """As WCAG 2 defines it."""
    def luminance(colour):
        linear = [c / 12.92 if c <= 0.03928 else ((c + 0.055) / 1.055) ** 2.4 for c in (c / 255 for c in colour)]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]
    low, high = sorted(map(luminance, colours))
    return (high + 0.05) / (low + 0.05)


def agrees(browser, report, event):
    """The table's largest rows have the shares, and any IPC, of a report by dso and symbol."""
    shown = {(row["library"], row["function"]): row for row in table(browser)}
    with open(report) as file:
        rows = [row for row in csv.DictReader(file) if float(row[event + ":percent"]) >= 1]
    assert rows
    for row in rows:
        ours = shown[row["dso"], row["symbol"]]
        assert abs(float(ours[event][:-1]) - float(row[event + ":percent"])) < 0.006, (ours, row)
        if row.get("IPC", "n/a") != "n/a":
            assert abs(float(ours["IPC"].lstrip("~")) - float(row["IPC"])) < 0.001, (ours, row)


def flames(browser):
    browser.hover(flame_point(browser, 3, 0.02))
    assert browser.text("#tip").startswith("decode\napp\n"), browser.text("#tip")
    browser.click(flame_point(browser, 3, 0.02))
    assert browser.text("#zoom").startswith("decode: ")
    browser.hover(flame_point(browser, 3, 0.98))
    assert browser.text("#tip").startswith("decode\n")
    browser.press("Escape", 27)
    assert "click to zoom" in browser.text("#zoom")

    everything = len(table(browser))
    browser.type("#search", "MEMCPY")
    (row,) = table(browser)
    assert everything > 1 and browser.text("#found") == row["with callees"] + " matched"
    browser.value("search.select()")
    browser.press("Backspace", 8)
    assert len(table(browser)) == everything


def sorting_and_events(browser):
    assert table(browser)[0]["function"] == "decode"
    by_name = browser.point("th:nth-last-child(2) button")
    browser.click(by_name)
    names = [row["function"] for row in table(browser)]
    assert names == sorted(names)
    browser.click(browser.point("th:nth-last-child(2) button"))
    assert [row["function"] for row in table(browser)] == names[::-1]

    before = browser.text("#zoom")
    browser.value("document.querySelector('#event').focus()")
    browser.press("ArrowDown", 40)
    assert table(browser)[0]["function"] == "memcpy" and browser.text("#zoom") != before


def timeline(browser, late_report):
    assert re.match(r"Reboots \(lines\): 1\. Gaps \(grey\): 1\. Lost samples \(red\): 7\.", browser.text("#marks"))
    browser.hover(browser.point("#timeline", 0.3))
    for lane in "cycles", "load", "clock", "temperature", "IPC":
        assert re.search(f"^{lane} [0-9]", browser.text("#tip"), re.M), browser.text("#tip")
    assert "retry" in [row["function"] for row in table(browser)]

    browser.drag(browser.point("#timeline", 0.2), browser.point("#timeline", 0.4))
    assert "retry" not in [row["function"] for row in table(browser)]
    assert "Reboots (lines): 0." in browser.text("#marks")
    browser.click(browser.point("#timeline", 0.999))
    for _ in range(23):
        browser.press("ArrowLeft", 37, shift=True)
    assert browser.text("#span") == "2026-03-02 02:00 to 2026-03-03 02:00 UTC", browser.text("#span")
    agrees(browser, late_report, "cycles")
    browser.click(browser.point("#whole"))
    assert "drag to narrow" in browser.text("#span")


def clockless(browser, second_report):
    assert browser.text("#span").startswith("boot+00:00:00 to boot+00:10:00;"), browser.text("#span")
    assert browser.text("#marks").startswith("Reboots (lines): 1. Gaps (grey): 0."), browser.text("#marks")
    browser.click(browser.point("#timeline", 0.999))
    for _ in range(9):
        browser.press("ArrowLeft", 37, shift=True)
    agrees(browser, second_report, "cycles")


def incidents(browser):
    assert browser.text("#marks").startswith(
        "Marks and ends (triangles): mark '<b>late'; reset: watchdog; unclean end (watchdog): 10.0 s missing. ")
    assert browser.value("document.querySelector('#notes').open && !document.querySelector('b')")
    steps = browser.value("timeline.incidents.map(({ step }) => data.steps[step].to)")
    assert [end[11:19] for end in steps] == ["00:05:10", "00:10:40", "00:10:40"], steps
    browser.click(browser.point("#timeline", 0.999))
    assert browser.text("#marks").startswith("Reboots"), browser.text("#marks")


def both_schemes(browser):
    papers = []
    for scheme in "dark", "light":
        browser.set_scheme(scheme)
        ink, paper = ([int(n) for n in re.findall(r"\d+", browser.value(f"getComputedStyle(document.body).{name}"))]
                      for name in ("color", "backgroundColor"))
        papers.append(paper)
        for ground in [paper] + [flame_pixel(browser, 3, across) for across in (0.02, 0.7)]:
            assert contrast(ink, ground) >= 4.5, (scheme, ink, ground)
    assert contrast(*papers) > 10


def tour(browser, report, late_report):
    agrees(browser, report, "cycles")
    assert browser.text("#dropped") == "This page dropped no call path or function."
    for scene in both_schemes, flames, lambda b: timeline(b, late_report), sorting_and_events:
        scene(browser)


def hostile(browser, name):
    assert name in [row["function"] for row in table(browser)], table(browser)
    browser.hover(flame_point(browser, 2, 0.5))
    assert name in browser.text("#tip") and name in browser.text("#title")
    assert browser.value("document.querySelectorAll('img, b').length") == 0


def agrees_with_callees(browser, report, points):
    agrees(browser, report, "cycles")
    with open(report) as file:
        rows = [row for row in csv.DictReader(file) if float(row["cycles:children"]) >= 1]
    browser.value("[...document.querySelectorAll('th button')].find(b => b.textContent == 'with callees').click()")
    shown = {row["function"]: float(row["with callees"][:-1]) for row in table(browser)}
    assert "main" in shown
    for row in rows:
        assert abs(shown[row["symbol"]] - float(row["cycles:children"])) < points + 0.006, row


def whole(browser, report):
    assert "dropped no call path" in browser.text("#dropped"), browser.text("#dropped")
    agrees_with_callees(browser, report, 0)


def thinned(browser, report):
    margin = re.search(r"include callees have a margin of about ([0-9.]+) points", browser.text("#dropped"))
    assert margin and float(margin[1]) < 1, browser.text("#dropped")
    agrees_with_callees(browser, report, float(margin[1]))


def differential(browser):
    rows = {row["symbol"]: row for row in table(browser)}
    assert re.fullmatch(r"\+[0-9.]+ \*", rows["parse"]["points"]) and "*" not in rows["memcpy"]["points"], rows
    grey, red, blue = (flame_pixel(browser, 2, across) for across in (0.02, 0.3, 0.9))
    assert max(grey) - min(grey) < 15 and red[0] > red[2] + 50 and blue[2] > blue[0] + 50, (grey, red, blue)
    browser.hover(flame_point(browser, 2, 0.5))
    assert re.search(r"^parse\n.*before, .* after\n\+.* points$", browser.text("#tip"), re.S), browser.text("#tip")
    browser.value("document.querySelector('#side').focus()")
    browser.press("ArrowDown", 40)
    browser.hover(flame_point(browser, 2, 0.51))
    assert browser.text("#tip").startswith("render\n")


def waits(browser):
    rows = {row["function"]: row for row in table(browser)}
    assert rows["futex_wait"]["blocked"] == rows["read_setpoint"]["time with callees"] == "35.000 ms", rows
    assert browser.text("#zoom").startswith("119.750 ms"), browser.text("#zoom")


def opening_time(browser):
    """Prints the seconds from asking for the page to its first frame after loading."""
    browser.settle()
    print(browser.value("performance.now()") / 1000)


def screenshot(browser, path, scheme="light"):
    browser.set_scheme(scheme)
    browser.screenshot(path)


if __name__ == "__main__":
    with Browser() as opened:
        opened.open(sys.argv[2])
        globals()[sys.argv[1]](opened, *sys.argv[3:])
        opened.check_quiet()
