#!/usr/bin/env python3
"""Measures depthscore beside ripgrep and checkride in one run, and on large generated projects.

It prints a table, and exits with 1 if a figure misses its limit and with 2 if one could not be
measured. docs/speed.md says how to set it up. It needs Linux or macOS.
"""

import argparse
import itertools
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

MAX_SHARE_OF_CHECKRIDE = 1 / 20
MAX_AUDIT_MEGABYTES = 300
MAX_GROWTH = 12
MANY_FILES = 50_000
MAX_MANY_FILES_MEGABYTES = 1500
LARGE_FILES = 20
# Just under the size up to which files are parsed, where they cost most.
LARGE_FILE_BYTES = 1_800_000
# A run of some hundredths of a second is repeated more often than --runs says.
SHORT_RUNS_PER_RUN = 7

SEARCH = re.compile(r"searched `(rg [^`]+)` in `([^`]+)` → (\d+) hit")


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    beside: str
    limit: str
    holds: bool


@dataclass(frozen=True)
class Setup:
    depthscore: str
    rg: str
    checkride: str
    card: Path
    folder: Path
    runs: int


def fail(reason: str) -> NoReturn:
    print(reason, file=sys.stderr)
    sys.exit(2)


def measure(
    command: list[str], good_exits: set[int], cwd: Path | None = None
) -> tuple[Usage, bytes]:
    """Runs a command, and gives what all its threads and children used, and its output."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, cwd=cwd
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        printed, reason = output.read(), errors.read()
    # A crash can exit as a run with findings does, but it prints no result.
    if process.returncode not in good_exits or (reason and not printed):
        said = (reason or printed).decode(errors="replace")
        fail(f"{shlex.join(command)} exited with {process.returncode}:\n{said}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Usage(wall_seconds, cpu_seconds, peak_bytes / 1e6), printed


def in_turns(
    runs: int, first: Callable[[], Usage], second: Callable[[], Usage]
) -> tuple[Usage, Usage]:
    """The median times and highest peak of each. A busy spell of the machine falls on both."""

    def summary(usages: tuple[Usage, ...]) -> Usage:
        return Usage(
            statistics.median(usage.wall_seconds for usage in usages),
            statistics.median(usage.cpu_seconds for usage in usages),
            max(usage.peak_megabytes for usage in usages),
        )

    firsts, seconds = zip(*[(first(), second()) for _ in range(runs)], strict=True)
    return summary(firsts), summary(seconds)


def audit(setup: Setup, folder: Path) -> Usage:
    # A new folder each time, or the audit would resume.
    with tempfile.TemporaryDirectory() as out:
        command = [setup.depthscore, "audit", str(folder), "--offline", "--out", out]
        return measure(command, {0})[0]


def times(usage: Usage) -> dict[str, float]:
    return {"wall": usage.wall_seconds, "CPU": usage.cpu_seconds}


def memory_row(what: str, usage: Usage, limit: int, beside: str = "") -> Row:
    peak = usage.peak_megabytes
    return Row(
        f"{what}, memory", f"{peak:.0f} MB", beside, f"{limit} MB", peak <= limit
    )


def verify_rows(setup: Setup) -> Iterator[Row]:
    searches = SEARCH.findall(setup.card.read_text(encoding="utf-8"))
    if not searches:
        fail(f"{setup.card} records no search; name the card in Markdown")

    def verify() -> Usage:
        words = ["verify", str(setup.card), "--repo", str(setup.folder)]
        return measure([setup.depthscore, *words], {0})[0]

    def search(command: str, scope: str, hits: str) -> Usage:
        words = [*shlex.split(command)[1:], *shlex.split(scope)]
        usage, printed = measure([setup.rg, *words], {0, 1}, setup.folder)
        if printed.count(b"\n") != int(hits):
            fail(f"{command} does not give the card's {hits} hits in {setup.folder}")
        return usage

    def all_searches() -> Usage:
        usages = [search(*each) for each in searches]
        return Usage(
            sum(usage.wall_seconds for usage in usages),
            sum(usage.cpu_seconds for usage in usages),
            max(usage.peak_megabytes for usage in usages),
        )

    # `verify` goes first, and fails a card with a flag that would have rg run a program.
    ours, peer = in_turns(setup.runs * SHORT_RUNS_PER_RUN, verify, all_searches)
    for clock, seconds in times(ours).items():
        allowed = times(peer)[clock]
        yield Row(
            f"`verify`, {clock} time",
            f"{seconds * 1000:.0f} ms",
            f"{len(searches)} runs of rg: {allowed * 1000:.0f} ms",
            "as long",
            seconds <= allowed,
        )


def audit_rows(setup: Setup) -> Iterator[Row]:
    command = [setup.checkride, "--no-config", "--json", str(setup.folder)]
    ours, peer = in_turns(
        setup.runs,
        lambda: audit(setup, setup.folder),
        lambda: measure(command, {0, 1})[0],
    )
    share = ours.cpu_seconds / peer.cpu_seconds
    yield Row(
        "Offline audit, CPU time",
        f"{ours.cpu_seconds:.2f} s, 1/{1 / share:.1f}",
        f"checkride: {peer.cpu_seconds:.2f} s",
        f"1/{1 / MAX_SHARE_OF_CHECKRIDE:.0f}",
        share <= MAX_SHARE_OF_CHECKRIDE,
    )
    beside = f"checkride: {peer.peak_megabytes:.0f} MB"
    yield memory_row("Offline audit", ours, MAX_AUDIT_MEGABYTES, beside)


def modules(folder: Path) -> list[tuple[Path, bytes]]:
    paths = sorted(folder.rglob("*.py"))
    if not paths:
        fail(f"{folder} holds no Python file")
    return [(path.relative_to(folder), path.read_bytes()) for path in paths]


def variant(text: bytes, number: int) -> bytes:
    """The same code in other words, so that nothing can be saved on copies."""
    return b"%b\nNUMBER = %d\n" % (text.replace(b"self", b"self%d" % number), number)


def write_many_files(source: Path, project: Path, tenths: int) -> None:
    originals = modules(source)
    for number in range(MANY_FILES * tenths // 10):
        copy, index = divmod(number, len(originals))
        relative, text = originals[index]
        path = project / f"copy{copy}" / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(variant(text, number))


def write_large_files(source: Path, project: Path, tenths: int) -> None:
    """Each tenth of a file has the same modules, so that both projects differ in size alone."""
    project.mkdir()
    # Only small modules, or a file would overshoot its size.
    texts = itertools.cycle(
        text for _, text in modules(source) if len(text) < LARGE_FILE_BYTES / 100
    )
    for part in range(LARGE_FILES):
        tenth = b""
        while len(tenth) < LARGE_FILE_BYTES / 10:
            tenth += next(texts) + b"\n"
        copies = (variant(tenth, copy) for copy in range(tenths))
        (project / f"part{part}.py").write_bytes(b"".join(copies))


def growth(
    setup: Setup, write: Callable[[Path, Path, int], None]
) -> tuple[Usage, Usage, float]:
    """Audits of a tenth of a project and of all of it, and its size in megabytes."""
    with tempfile.TemporaryDirectory() as work:
        small, large = Path(work, "small"), Path(work, "large")
        write(setup.folder, small, 1)
        write(setup.folder, large, 10)
        # Or the disk would be written to during the runs.
        os.sync()
        megabytes = sum(path.stat().st_size for path in large.rglob("*.py")) / 1e6
        tenth, whole = in_turns(
            setup.runs, lambda: audit(setup, small), lambda: audit(setup, large)
        )
    return tenth, whole, megabytes


def growth_rows(what: str, tenth: Usage, whole: Usage) -> Iterator[Row]:
    for clock, seconds in times(whole).items():
        factor = seconds / times(tenth)[clock]
        yield Row(
            f"{what}, {clock} time",
            f"{seconds:.2f} s, {factor:.1f}×",
            f"a tenth: {times(tenth)[clock]:.2f} s",
            f"{MAX_GROWTH}×",
            factor <= MAX_GROWTH,
        )


def many_files_rows(setup: Setup) -> Iterator[Row]:
    tenth, whole, megabytes = growth(setup, write_many_files)
    what = f"{MANY_FILES:,} files ({megabytes:.0f} MB)"
    yield from growth_rows(what, tenth, whole)
    yield memory_row(what, whole, MAX_MANY_FILES_MEGABYTES)


def large_files_rows(setup: Setup) -> Iterator[Row]:
    tenth, whole, megabytes = growth(setup, write_large_files)
    what = f"{LARGE_FILES} large files ({megabytes:.0f} MB)"
    yield from growth_rows(what, tenth, whole)


PARTS = {
    "verify": verify_rows,
    "audit": audit_rows,
    "many-files": many_files_rows,
    "large-files": large_files_rows,
}


def print_line(*cells: str) -> None:
    widths = (36, 15, 21, 7, 5)
    padded = (cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
    print("|", " | ".join(padded), "|", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("card", type=Path, help="the Upsonic card, in Markdown")
    parser.add_argument("folder", type=Path, help="holds the Upsonic wheel as src/")
    parser.add_argument("--depthscore", default="target/release/depthscore")
    parser.add_argument("--rg", default="rg")
    parser.add_argument("--checkride", default="checkride")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=PARTS, action="append")
    args = parser.parse_args()
    parts = args.only or list(PARTS)
    if not args.card.is_file():
        parser.error(f"{args.card} is no file")
    if not args.folder.is_dir():
        parser.error(f"{args.folder} is no folder")
    if args.runs < 1:
        parser.error("--runs must be at least 1")

    def program(name: str, is_needed: bool) -> str:
        named: str = getattr(args, name)
        found = shutil.which(named)
        if found is None and is_needed:
            parser.error(f"cannot run {named}; name it with --{name}")
        return os.path.abspath(found or named)

    setup = Setup(
        program("depthscore", True),
        program("rg", "verify" in parts),
        program("checkride", "audit" in parts),
        args.card,
        args.folder,
        args.runs,
    )
    print_line("", "depthscore", "Beside", "Limit", "Holds")
    print_line(*["---"] * 5)
    all_hold = True
    for row in (row for part in parts for row in PARTS[part](setup)):
        print_line(
            row.what, row.ours, row.beside, row.limit, "yes" if row.holds else "NO"
        )
        all_hold &= row.holds
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
