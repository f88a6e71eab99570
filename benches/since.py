#!/usr/bin/env python3
"""Measures how many criteria `audit --since` reopens over consecutive commits.

CLONE@REV audits, offline, the commit that lies --commits first parents before REV, and then updates
that card one commit at a time. CLONE@FOLDER starts from the card in an audit's folder and undoes the
commits before it one at a time, which serves cards of a repository's last commit. Updates are offline,
and every card must verify. It exits with 1 if the median share reopened is above a fifth.
docs/updating.md has the results.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

CRITERIA = 10
MAX_MEDIAN_SHARE = 0.2


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        words = " ".join(map(str, command))
        sys.exit(f"{words} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    if "full audit" in done.stderr or "quotes alone" in done.stderr:
        sys.exit(f"this is no update from a diff:\n{done.stderr}")
    return done.stdout


def history(repository: str, rev: str, count: int) -> list[str]:
    """REV and its first parents, the newest first."""
    listing = ("rev-list", "--first-parent", f"--max-count={count + 1}", rev)
    commits = run("git", "-C", repository, *listing).split()
    if len(commits) <= count:
        sys.exit(f"{repository} has only {len(commits)} commits up to {rev}")
    return commits


def walk(
    binary: Path, repository: str, start: str, count: int, work: Path
) -> list[int]:
    """How many criteria each commit reopens."""
    audit = (binary, "audit", repository, "--offline")
    card = Path(start)
    if (card / "scorecard.json").is_file():
        subject = json.loads((card / "scorecard.json").read_text())["card"]["subject"]
        _, *commits = history(repository, subject["pin"]["commit"], count)
    else:
        first, *commits = reversed(history(repository, start, count))
        card = work / first
        run(*audit, "--rev", first, "--out", card)
    counts = []
    for commit in commits:
        said = run(*audit, "--rev", commit, "--since", card, "--out", work / commit)
        card = work / commit
        run(binary, "verify", card, "--repo", repository)
        reopened = re.findall(r"^Reopened (.*)$", said, re.MULTILINE)
        print(f"{repository} {commit[:12]}", *reopened, sep="\n    ", file=sys.stderr)
        counts.append(len(reopened))
    return counts


def row(name: str, each: str, counts: list[int]) -> str:
    shares = [count / CRITERIA for count in counts]
    median, mean = statistics.median(shares), statistics.mean(shares)
    return f"| {name} | {each} | {median:.0%} | {mean:.0%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", metavar="CLONE@REV|CLONE@FOLDER")
    parser.add_argument("--binary", type=Path, default="target/release/depthscore")
    parser.add_argument("--commits", type=int, default=10)
    arguments = parser.parse_args()
    rows = [
        "| Repository | Reopened at each commit | Median | Mean |",
        "|---|---|---|---|",
    ]
    every: list[int] = []
    for clone in arguments.clones:
        repository, _, rev = clone.rpartition("@")
        if not repository:
            parser.error(f"{clone} names no commit; write it as {clone}@HEAD")
        with tempfile.TemporaryDirectory() as work:
            binary, count = arguments.binary, arguments.commits
            counts = walk(binary, repository, rev, count, Path(work))
        each = " ".join(map(str, counts))
        rows.append(row(repository, each, counts))
        every += counts
    print("\n".join([*rows, row("All", "", every)]))
    median = statistics.median(every) / CRITERIA
    sys.exit(1 if median > MAX_MEDIAN_SHARE else 0)


if __name__ == "__main__":
    main()
