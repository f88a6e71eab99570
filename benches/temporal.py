"""Measures batches on Temporal: one worker against three, and then a long list of tiny targets.

    cargo build --release --features temporal
    python3 benches/temporal.py target/release/depthscore

It needs `temporal` on PATH, and starts a server of its own on loopback for each batch. The model is
that of batch.py. It exits with 1 if three workers are less than 2.5 times as fast as one, or if a
history or a payload passes the size at which Temporal warns.
"""

import argparse
import asyncio
import base64
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from batch import least_seconds, start_model, write_list

LEAST_SPEEDUP = 2.5
MOST_EVENTS = 10_240
MOST_HISTORY_BYTES = 10 << 20
MOST_PAYLOAD_BYTES = 512 << 10


@dataclass
class Setup:
    targets: int
    workers: int
    jobs: int
    latency: float
    is_tiny: bool = False


@dataclass
class Figures:
    wall: float
    events: int
    history_bytes: int
    payload_bytes: int
    store_bytes: int
    folder_bytes: int


class Site:
    """A folder with a list in it, and the programs that run there."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.environment = {"HOME": str(folder), "PATH": os.environ["PATH"]}
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            self.port = unused.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"

    @contextmanager
    def running(
        self, name: str, command: list[str], ready: str = ""
    ) -> Iterator[subprocess.Popen[bytes]]:
        path = self.folder / f"{name}.log"
        with path.open("w") as log:
            child = subprocess.Popen(
                command, cwd=self.folder, env=self.environment, stdout=log, stderr=log
            )
        try:
            while ready not in path.read_text():
                if child.poll() is not None:
                    raise RuntimeError(path.read_text()[-2000:])
                time.sleep(0.1)
            yield child
        finally:
            child.kill()
            child.wait()

    def workflow(self, *arguments: str) -> Any:
        command = ["temporal", "workflow", *arguments, "--address", self.address]
        command += ["--output", "json"]
        return json.loads(subprocess.check_output(command, env=self.environment))

    def size_of(self, name: str) -> int:
        files = (self.folder / name).rglob("*")
        return sum(file.stat().st_size for file in files if file.is_file())


def payload_sizes(value: Any) -> Iterator[int]:
    if isinstance(value, dict) and "metadata" in value:
        yield len(base64.b64decode(value.get("data", "")))
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from payload_sizes(part)


def history_sizes(site: Site) -> tuple[int, int, int]:
    """The most events and bytes of any history, and the largest payload."""
    sizes = []
    for run in site.workflow("list"):
        ids = run["execution"]
        which = ["--workflow-id", ids["workflowId"], "--run-id", ids["runId"]]
        info = site.workflow("describe", *which)["workflowExecutionInfo"]
        payload = max(payload_sizes(site.workflow("show", *which)))
        sizes.append(
            (int(info["historyLength"]), int(info["historySizeBytes"]), payload)
        )
    events, history, payload = (max(column) for column in zip(*sizes, strict=True))
    return events, history, payload


def measure(binary: str, setup: Setup, url: str) -> Figures:
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as stack:
        site = Site(Path(temporary))
        write_list(site.folder, setup.targets, setup.is_tiny)
        server = ["temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1"]
        server += [f"--port={site.port}"]
        server += ["--dynamic-config-value=frontend.enableServerVersionCheck=false"]
        stack.enter_context(site.running("server", server, "Metrics:"))
        common = ["--temporal", site.address, "--store", "store", "--model", "scripted"]
        worker = [binary, "worker", *common, "--base-url", url, f"--jobs={setup.jobs}"]
        for number in range(setup.workers):
            stack.enter_context(site.running(f"worker-{number}", worker, "Working for"))

        started = time.monotonic()
        submit = [binary, "batch", "list", "--out", "out", *common]
        with site.running("batch", submit) as batch:
            if batch.wait() != 0:
                raise RuntimeError((site.folder / "batch.log").read_text()[-2000:])
        wall = time.monotonic() - started
        cards = len(list(site.folder.glob("out/*/scorecard.json")))
        if cards != setup.targets:
            raise RuntimeError(f"{cards} cards for {setup.targets} targets")
        return Figures(
            wall, *history_sizes(site), site.size_of("store"), site.size_of("out")
        )


async def report(binary: Path, setup: Setup) -> Figures:
    url = await start_model(setup.latency)
    figures = await asyncio.to_thread(measure, str(binary.resolve()), setup, url)
    least = least_seconds(setup.targets, setup.workers * setup.jobs, setup.latency)
    print(
        f"{setup.targets:7} {setup.workers:8} {setup.latency:8.2f} {figures.wall:7.1f} {least:8.1f} "
        f"{figures.events:7} {figures.history_bytes / 1000:11.0f} {figures.payload_bytes:10} "
        f"{figures.store_bytes / 1e6:9.1f} {figures.folder_bytes / 1e6:10.1f} {os.getloadavg()[0]:5.1f}",
        flush=True,
    )
    return figures


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--targets", type=int, default=36, help="0 skips the race")
    parser.add_argument("--tiny", type=int, default=5000, help="0 skips the long list")
    parser.add_argument("--jobs", type=int, default=4, help="for each worker")
    parser.add_argument(
        "--latency", type=float, default=2.0, help="seconds, in the race"
    )
    args = parser.parse_args()

    print(
        "targets  workers  latency  wall s  least s  events  history kB  payload B  store MB  folder MB  load"
    )
    runs, is_fast = [], True
    if args.targets:
        for workers in (1, 3):
            setup = Setup(args.targets, workers, args.jobs, args.latency)
            runs.append(await report(args.binary, setup))
        speedup = runs[0].wall / runs[1].wall
        print(f"three workers are {speedup:.2f} times as fast as one", flush=True)
        is_fast = speedup >= LEAST_SPEEDUP
    if args.tiny:
        setup = Setup(args.tiny, 3, args.jobs, latency=0.01, is_tiny=True)
        runs.append(await report(args.binary, setup))
    is_small = all(
        run.events <= MOST_EVENTS
        and run.history_bytes <= MOST_HISTORY_BYTES
        and run.payload_bytes <= MOST_PAYLOAD_BYTES
        for run in runs
    )
    return int(not (is_fast and is_small))


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
