"""thinning.py FIELDPROF RECORDING SEEDS: compares what a collector keeps of a recording with all of it.

The samples are spread over an hour, and again over a day. Each stage of merging is then held against
the recording, in every function that has 1% or more with its callees.
"""
import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

MAX_MEAN_ERROR = 0.2
MIN_COVERED = 95
MAX_HOUR_MARGIN = 1
PLANTED_POINTS = 5

Function = tuple[str, str]


@dataclass
class Share:
    own: float
    children: float
    margin: float


@dataclass
class Stage:
    """What the seeds made of one stage of merging."""

    errors: dict[Function, list[float]] = field(default_factory=dict)
    covered: list[bool] = field(default_factory=list)
    margins: list[float] = field(default_factory=list)
    own_errors: list[float] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    false_alarms: int = 0
    planted_found: int = 0


class Tools:
    def __init__(self, fieldprof: Path) -> None:
        self.fieldprof = fieldprof

    def program(self, name: str, *words: object) -> None:
        subprocess.run([self.fieldprof.parent / "tests/programs" / name, *map(str, words)], check=True)

    def table(self, *words: object) -> list[dict[str, str]]:
        text = subprocess.run([self.fieldprof, *map(str, words), "--format", "csv"], check=True, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout
        return list(csv.DictReader(text.splitlines()))

    def shares(self, path: Path) -> dict[Function, Share]:
        rows = self.table("report", "--children", "-g", "none", "--no-inline", "--sort", "dso,symbol", path)
        return {(row["dso"], row["symbol"]):
                Share(float(row["cpu-clock:percent"]), float(row["cpu-clock:children"]),
                      float(row.get("cpu-clock:children_margin", 0))) for row in rows}

    def flagged(self, old: Path, new: Path) -> list[dict[str, str]]:
        return [row for row in self.table("diff", old, new)
                if "true" in (row["percent:significant"], row["per_second:significant"])]


def judge(stage: Stage, truth: dict[Function, Share], kept: dict[Function, Share]) -> None:
    for function, right in truth.items():
        share = kept.get(function, Share(0, 0, 0))
        error = share.children - right.children
        stage.errors.setdefault(function, []).append(error)
        # The report rounds to four decimals.
        stage.covered.append(abs(error) <= share.margin + 0.0001)
        stage.margins.append(share.margin)
        stage.own_errors.append(abs(share.own - right.own))


def verdict(met: bool) -> str:
    return "" if met else " MISSED"


def show(load: str, name: str, stage: Stage, seeds: int) -> None:
    """A day's later stages have no target."""
    mean = max(abs(statistics.mean(errors)) for errors in stage.errors.values())
    size = max(statistics.mean(abs(error) for error in errors) for errors in stage.errors.values())
    covered = 100 * statistics.mean(stage.covered)
    margin = max(stage.margins)
    missed = verdict(name.startswith("day,") or (
        mean < MAX_MEAN_ERROR and covered >= MIN_COVERED and (name != "minutes" or margin < MAX_HOUR_MARGIN)
        and stage.false_alarms <= seeds // 20 and stage.planted_found == seeds))
    print(f"  {load:8} {name:8} {len(stage.errors):4} {statistics.mean(stage.sizes):9.0f} {mean:6.3f} {size:6.3f} "
          f"{covered:7.1f} {margin:6.2f} {max(stage.own_errors):6.3f} {stage.false_alarms:6} "
          f"{stage.planted_found:7}{missed}", flush=True)


def main() -> None:
    tools, recording, seeds = Tools(Path(sys.argv[1])), Path(sys.argv[2]), int(sys.argv[3])
    shares = tools.shares(recording)
    truth = {function: share for function, share in shares.items() if share.children >= 1}
    stages: dict[str, Stage] = {}
    work = Path(tempfile.mkdtemp())

    for minutes, names in ((60, ["minutes", "hour"]), (1440, ["", "", "day", "day,2", "day,3"])):
        tools.program("replay", recording, work / "slower", minutes, PLANTED_POINTS)
        for _ in range(seeds):
            tools.program("replay", recording, work / "collected", minutes)
            shutil.copytree(work / "collected", work / "merged")
            for number, name in enumerate(names):
                if number:
                    tools.program("age_folder", work / "merged")
                if not name:
                    continue
                stage = stages.setdefault(name, Stage())
                judge(stage, truth, tools.shares(work / "merged"))
                stage.sizes.append(sum(map(os.path.getsize, (work / "merged").iterdir())))
                stage.false_alarms += bool(tools.flagged(work / "collected", work / "merged"))
                stage.planted_found += any(float(row["points"]) > PLANTED_POINTS / 2
                                           for row in tools.flagged(work / "merged", work / "slower"))
            shutil.rmtree(work / "collected")
            shutil.rmtree(work / "merged")
        shutil.rmtree(work / "slower")
    work.rmdir()
    for name, stage in stages.items():
        show(recording.stem, name, stage, seeds)


if __name__ == "__main__":
    main()
