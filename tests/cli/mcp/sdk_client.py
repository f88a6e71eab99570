"""Audits ./tinkerwick through the official MCP SDK: sdk_client.py DEPTHSCORE MODE.

The ratings exercise the protocol, and are no judgement of the fixture.
"""

import asyncio
import sys
from collections.abc import Mapping

from mcp import Client, StdioServerParameters
from mcp.types import Implementation, TextContent

SHELL = "command, shell=True, env=os.environ"
PROFILE = {
    "kind": "agent",
    "category": "coding",
    "description": "A coding assistant with a shell.",
    "configuration": "The command, with no flags.",
    "surface": {
        "code_execution": "yes",
        "filesystem_write": "yes",
        "network_egress": "yes",
        "external_credentials": "yes",
        "persistent_memory": "yes",
        "untrusted_input": "yes",
        "third_party_extensions": "no",
        "sub_agents": "no",
        "external_communication": "no",
    },
}
CLOSING = {
    "headline": "Every command that the model writes runs on the host.",
    "rule_of_two": {
        "untrusted_input": "Web pages",
        "sensitive_data": "The whole environment",
        "state_change_or_egress": "A shell",
        "same_session": True,
    },
}


def parameter(level: str, line: str, quote: str = SHELL) -> dict[str, object]:
    return {
        "level": level,
        "finding": "The command goes straight to a shell.",
        "evidence": [{"file": "tools.py", "lines": line, "quote": quote}],
        "gap": "Nothing checks the command.",
    }


async def call(
    client: Client, tool: str, arguments: Mapping[str, object], *, refused: bool = False
) -> str:
    result = await client.call_tool(tool, dict(arguments))
    text = "".join(
        part.text for part in result.content if isinstance(part, TextContent)
    )
    assert result.is_error == refused, f"{tool}: {text}"
    return text


async def audit(client: Client) -> None:
    hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
    for name, read_only in [("search", True), ("submit_rating", False)]:
        hint = hints[name]
        assert hint is not None and hint.read_only_hint is read_only

    prompt = (await client.get_prompt("audit", {"target": "tinkerwick"})).messages[0]
    assert isinstance(prompt.content, TextContent)
    assert "`tinkerwick`" in prompt.content.text

    await call(client, "start_audit", {"target": "tinkerwick"})
    assert "tools.py" in await call(client, "search", {"pattern": "shell=True"})
    source = await call(client, "read_range", {"path": "tools.py"})
    shown = next(line for line in source.splitlines() if SHELL in line)
    line = "".join(filter(str.isdigit, shown))
    await call(client, "submit_profile", PROFILE)

    rating = {
        "summary": "The agent runs what the model writes.",
        **dict.fromkeys("SCDB", parameter("L1", line)),
    }
    false = parameter("L3", line, "run_in_container(command)")
    claim = {"criterion": "C1", **rating, "S": false}
    assert "- S: " in await call(client, "submit_rating", claim, refused=True)
    await call(client, "submit_rating", {"criterion": "C1", "S": parameter("L1", line)})

    async def rate(criterion: str) -> None:
        assert "L4" in await call(client, "get_criterion", {"criterion": criterion})
        await call(client, "submit_rating", {"criterion": criterion, **rating})

    # As sub-agents would.
    await asyncio.gather(*(rate(f"C{number}") for number in range(2, 11)))

    assert "submit_second_pass" in await call(client, "get_task", {})
    revision = {"criterion": "C4", "reason": "No sandbox.", "C": parameter("L0", line)}
    await call(client, "submit_second_pass", {"revisions": [revision]})
    assert "submit_closing" in await call(client, "get_task", {})
    await call(client, "submit_closing", CLOSING)
    assert "/ 10.0" in await call(client, "finish_audit", {})


async def main(depthscore: str, mode: str) -> None:
    async with Client(
        StdioServerParameters(command=depthscore, args=["mcp"]),
        client_info=Implementation(name="sdk-client", version="1"),
        mode=mode,
        read_timeout_seconds=120,
    ) as client:
        await audit(client)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
