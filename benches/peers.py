#!/usr/bin/env python3
"""Measures an offline audit beside checkride, on the same folder and in the same run.

It exits with 1 if the audit takes more than a tenth of checkride's CPU time, or more than 300 MB.
docs/offline.md says how to set it up. It needs Linux or macOS.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

MAX_CPU_SHARE = 0.1
MAX_MEGABYTES = 300


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    peak_megabytes: float


def measure(command: list[str], good_exits: set[int]) -> Usage:
    """Runs a command, and gives the user and system time of all its threads and children."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        # A crash can exit as a run with findings does, but it prints no result.
        if process.returncode not in good_exits or output.seek(0, os.SEEK_END) == 0:
            errors.seek(0)
            reason = errors.read().decode(errors="replace")
            sys.exit(f"{command[0]} exited with {process.returncode}:\n{reason}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def audit(depthscore: str, folder: Path) -> Usage:
    # A new folder each time, or the audit would resume.
    with tempfile.TemporaryDirectory() as out:
        command = [depthscore, "audit", str(folder), "--offline", "--out", out]
        return measure(command, {0})


def summary(runs: list[Usage]) -> Usage:
    return Usage(
        statistics.median(run.cpu_seconds for run in runs),
        max(run.peak_megabytes for run in runs),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the unpacked Upsonic wheel")
    parser.add_argument("--depthscore", default="target/release/depthscore")
    parser.add_argument("--checkride", default="checkride")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    if not args.folder.is_dir():
        parser.error(f"{args.folder} is no folder")
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    for name in ("depthscore", "checkride"):
        if shutil.which(getattr(args, name)) is None:
            parser.error(f"cannot run {getattr(args, name)}; name it with --{name}")

    peer_command = [args.checkride, "--no-config", "--json", str(args.folder)]
    # In turns, so that a busy spell of the machine falls on both.
    pairs = [
        (audit(args.depthscore, args.folder), measure(peer_command, {0, 1}))
        for _ in range(args.runs)
    ]
    ours = summary([pair[0] for pair in pairs])
    peer = summary([pair[1] for pair in pairs])
    for name, usage in (("depthscore", ours), ("checkride", peer)):
        print(f"{name:<11}{usage.cpu_seconds:6.2f} s CPU{usage.peak_megabytes:6.0f} MB")
    share = ours.cpu_seconds / peer.cpu_seconds
    holds = share <= MAX_CPU_SHARE and ours.peak_megabytes <= MAX_MEGABYTES
    verdict = "within" if holds else "OVER"
    limits = f"1/{1 / MAX_CPU_SHARE:.0f} and {MAX_MEGABYTES} MB"
    print(f"1/{1 / share:.1f} of checkride's CPU time: {verdict} {limits}")
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
