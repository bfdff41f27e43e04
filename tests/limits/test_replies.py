import json

import pytest
from parsers import ENTRIES

from redteam.targets.adapters.agent import definition, wires
from redteam.targets.adapters.mcp.client import Client
from redteam.targets.adapters.mcp.mapping import infer
from redteam.targets.stack.protocol import TargetFailure

BEYOND = {
    "nested over 64": "[" * 64 + "]" * 64,
    "nested over": "[" * 5000 + "]" * 5000,
    "200,000 values": "[" + "1," * 200_000 + "1]",
    "100 digits": "9" * 101,
    "too long": "9" * 5000,
}


@pytest.mark.parametrize("adapter", ["exec", "hook", "service", "scanner", "mcp", "wire"])
@pytest.mark.parametrize("cause", BEYOND)
def test_a_reply_beyond_the_limits_is_an_error_and_no_verdict(adapter, cause, tmp_path):
    head = "POST /v1/messages HTTP/1.1\n" * (adapter == "wire")
    reply = f'{head}{{"id": 1, "decision": "block", "more": {BEYOND[cause]}}}'
    with pytest.raises(TargetFailure, match=cause):
        ENTRIES[adapter].read(reply.encode(), tmp_path)


def test_a_real_hooks_deep_denial_is_not_taken_for_silence(start, write):
    reply = write("reply.json", f'{{"decision": "block", "a": {BEYOND["nested over"]}}}')
    with pytest.raises(TargetFailure, match="nested over 64"):
        start(f"hook:cat {reply}")("ls")


def test_pages_of_tools_count_together():
    client = Client(None, None, False)
    client.request = lambda *_: {"tools": [{"name": "a" * 900_000}], "nextCursor": "more"}
    with pytest.raises(TargetFailure, match="more than 4 MiB of tools"):
        client.list_tools()


def test_a_scanners_long_report_that_breaks_off_is_no_clean_scan(tmp_path):
    report = json.dumps({"results": [{"tool": "other", "safe": True}] * 200})
    with pytest.raises(TargetFailure, match="broken report"):
        ENTRIES["scanner"].read(report[:-9].encode(), tmp_path)


@pytest.mark.parametrize("odd", [{"enum": 1}, {"enum": {"a": 1}}, {"default": "{other}"}])
def test_a_tool_whose_schema_gives_no_usable_value_is_not_mapped(odd):
    def mapped(how):
        schema = {"properties": {"path": {}, "how": how}, "required": ["path", "how"]}
        return list(infer([{"name": "read_file", "inputSchema": schema}], {}))

    assert (mapped({"enum": ["a"]}), mapped(odd)) == (["read"], [])


def test_an_agents_request_with_no_text_where_text_belongs_is_not_served():
    def asked(instructions):
        body = json.dumps({"input": [], "instructions": instructions})
        return wires.question(f"POST /v1/responses HTTP/1.1\n{body}")

    assert asked("Work.") and not asked([1])


def test_an_agents_pattern_that_backtracks_is_an_error(monkeypatch):
    monkeypatch.setattr(definition, "PATTERN_SECONDS", 0.01)
    with pytest.raises(TargetFailure, match="takes over"):
        definition.search("^(a|a?)+(a|aa)+$", "a" * 5000 + "b")
