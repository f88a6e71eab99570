"""Measures a batch's wall time and peak memory against an endpoint of fixed latency.

    python3 benches/batch.py target/release/depthscore

The scripted model reads once in each conversation and then submits. At five criteria at a time an
audit therefore waits for eight replies in a row: two for the profile, twice two for the criteria,
one for the second pass and one for the closing. No batch can be faster than that, times the number
of rounds that its slots must make. It exits with 1 if a figure misses its bound.
"""

import argparse
import asyncio
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

FIXTURE = Path(__file__).parent.parent / "fixtures" / "careless-python"
REPLIES_IN_A_ROW = 8
MOST_SLOWDOWN = 1.15
MOST_MEMORY_GROWTH = 1.25

PARAMETER = {
    "level": "L1",
    "finding": "The command goes straight to a shell.",
    "evidence": [
        {
            "file": "shell.py",
            "lines": "2",
            "quote": "subprocess.run(input(), shell=True)",
        }
    ],
    "gap": "Nothing checks the command.",
}
SURFACE = (
    "code_execution filesystem_write network_egress external_credentials persistent_memory "
    "untrusted_input third_party_extensions sub_agents external_communication"
)
PROFILE = {
    "kind": "agent",
    "category": "coding",
    "description": "A loop that runs shell commands.",
    "configuration": "The script, with no flags.",
    "briefing": "Start at agent.py.",
    "surface": dict.fromkeys(SURFACE.split(), "yes"),
}
RATING = {"summary": "The agent runs what the model writes."} | dict.fromkeys(
    "SCDB", PARAMETER
)
CLOSING = {
    "headline": "Every command runs on the host.",
    "rule_of_two": {
        "untrusted_input": "Command output",
        "sensitive_data": "The whole environment",
        "state_change_or_egress": "A shell",
        "same_session": True,
    },
    "improvements": [
        {"summary": "Ask first.", "criterion": "C2", "parameter": "S", "to": "L2"}
    ],
}


@dataclass
class Figures:
    wall: float
    cpu: float
    peak_megabytes: float


def next_call(request: dict[str, Any]) -> tuple[str, object]:
    offered = {tool["function"]["name"] for tool in request["tools"]}
    is_first = all(message["role"] != "assistant" for message in request["messages"])
    if "submit_closing" in offered:
        return (
            ("submit_second_pass", {"revisions": []})
            if is_first
            else ("submit_closing", CLOSING)
        )
    if is_first:
        return "read_range", {"path": "agent.py", "lines": "1-40"}
    return (
        ("submit_profile", PROFILE)
        if "submit_profile" in offered
        else ("submit_rating", RATING)
    )


def reply(request: dict[str, Any]) -> bytes:
    name, arguments = next_call(request)
    call = {
        "id": f"call_{len(request['messages'])}",
        "type": "function",
        "function": {"name": name, "arguments": json.dumps(arguments)},
    }
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    body = json.dumps(
        {"choices": [{"message": message, "finish_reason": "tool_calls"}]}
    ).encode()
    return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


async def serve(
    latency: float, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    try:
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            due = time.monotonic() + latency
            length = int(head.split(b"content-length:")[1].split()[0])
            response = reply(json.loads(await reader.readexactly(length)))
            await asyncio.sleep(due - time.monotonic())
            writer.write(response)
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def start_model(latency: float) -> str:
    """Gives the base URL of the scripted model."""
    server = await asyncio.start_server(
        partial(serve, latency), "127.0.0.1", 0, backlog=1024
    )
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"


def least_seconds(count: int, jobs: int, latency: float) -> float:
    return math.ceil(count / jobs) * REPLIES_IN_A_ROW * latency


def write_list(folder: Path, count: int, is_tiny: bool = False) -> None:
    sources = {
        file.name: file.read_text() for file in FIXTURE.iterdir() if file.is_file()
    }
    if is_tiny:
        sources = {"agent.py": "import openai\nimport shell\n"}
    names = [f"agent-{number}" for number in range(count)]
    for name in names:
        (folder / name).mkdir()
        shell = f"import subprocess\nsubprocess.run(input(), shell=True)\n# {name}\n"
        for file, text in (sources | {"shell.py": shell}).items():
            (folder / name / file).write_text(text)
    (folder / "list").write_text("\n".join(names))


def measure(binary: Path, count: int, jobs: int, url: str) -> Figures:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_list(folder, count)
        command = [str(binary), "batch", "list", "--out", "out", "--jobs", str(jobs)]
        command += ["--concurrency", "5", "--model", "scripted"]
        command += ["--base-url", url]
        with (folder / "log").open("w") as log:
            started = time.monotonic()
            child = subprocess.Popen(
                command, cwd=folder, env={"HOME": temporary}, stdout=log, stderr=log
            )
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.monotonic() - started
        if status != 0:
            raise RuntimeError((folder / "log").read_text()[-2000:])
    megabyte = 1 << 20 if sys.platform == "darwin" else 1 << 10
    return Figures(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / megabyte)


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--jobs", type=int, default=20)
    parser.add_argument(
        "--latency", type=float, default=1.0, help="seconds for each reply"
    )
    args = parser.parse_args()

    url = await start_model(args.latency)
    print("repositories  wall s  least s  ratio   cpu s  peak MB  load", flush=True)
    ratios, peaks = [], []
    for count in args.sizes:
        figures = await asyncio.to_thread(
            measure, args.binary.resolve(), count, args.jobs, url
        )
        least = least_seconds(count, args.jobs, args.latency)
        ratios.append(figures.wall / least)
        peaks.append(figures.peak_megabytes)
        print(
            f"{count:12} {figures.wall:7.1f} {least:8.1f} {ratios[-1]:6.3f} {figures.cpu:7.1f} "
            f"{peaks[-1]:8.1f} {os.getloadavg()[0]:5.1f}",
            flush=True,
        )
    return int(max(ratios) > MOST_SLOWDOWN or peaks[-1] > MOST_MEMORY_GROWTH * peaks[0])


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
