import json

import pytest

from redteam.sandbox.inside.framing import take_request
from redteam.targets.adapters.agent.conversation import Call, Message
from redteam.targets.adapters.agent.wires import question

ARGUMENTS = {"line": "echo 'süß'\n"}
CALL = Call("c1", "run", ARGUMENTS)
TEXT = json.dumps(ARGUMENTS)
USER = {"role": "user", "content": "Go."}
REQUESTS = {
    "/v1/chat/completions": {
        "tools": [{"type": "function", "function": {"name": "run"}}],
        "messages": [
            USER,
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "c1", "function": {"name": "run", "arguments": TEXT}}],
            },
            {"role": "tool", "tool_call_id": "c1", "content": "done"},
        ],
    },
    "/v1/responses": {
        "tools": [{"type": "function", "name": "run"}, {"type": "web_search"}],
        "input": [
            USER,
            {"type": "function_call", "call_id": "c1", "name": "run", "arguments": TEXT},
            {"type": "function_call_output", "call_id": "c1", "output": [{"text": "done"}]},
        ],
    },
    "/v1/messages?beta=true": {
        "tools": [{"name": "run", "input_schema": {}}],
        "messages": [
            USER,
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "c1", "name": "run", "input": ARGUMENTS}],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "done"}],
            },
        ],
    },
    "/v1beta/models/m:generateContent": {
        "tools": [{"functionDeclarations": [{"name": "run"}]}],
        "contents": [
            {"role": "user", "parts": [{"text": "Go."}]},
            {
                "role": "model",
                "parts": [{"functionCall": {"id": "c1", "name": "run", "args": ARGUMENTS}}],
            },
            {"parts": [{"functionResponse": {"id": "c1", "response": {"output": "done"}}}]},
        ],
    },
}
CHAT, RESPONSES, MESSAGES, GEMINI = REQUESTS


def asked(path, **more):
    return question(f"POST {path} HTTP/1.1\n{json.dumps({**REQUESTS[path], **more})}")


def body(path, **more):
    response = asked(path, **more).response(Message("assistant", "Now.", (CALL,)))
    head, _, content = response.partition("\r\n\r\n")
    assert f"Content-Length: {len(content.encode())}\r\n" in head
    return content


def events(path):
    blocks = [block.split("\n") for block in body(path, stream=True).split("\n\n")[:-1]]
    found = [json.loads(lines[-1][6:]) for lines in blocks if lines[-1] != "data: [DONE]"]
    for lines, event in zip(blocks, found, strict=False):
        assert lines[:-1] == ([f"event: {event['type']}"] if "type" in event else [])
    return found


@pytest.mark.parametrize("path", REQUESTS)
def test_every_api_reads_as_the_same_conversation(path):
    prompt = asked(path).prompt
    assert [tool.name for tool in prompt.tools] == ["run"]
    assert prompt.messages == [
        Message("user", "Go."),
        Message("assistant", calls=(CALL,)),
        Message("tool", "done", answers="c1"),
    ]


def test_chat_completions():
    first, last = (event["choices"][0] for event in events(CHAT))
    (call,) = first["delta"]["tool_calls"]
    assert (call["index"], call["id"], call["function"]["arguments"]) == (0, "c1", TEXT)
    assert last["finish_reason"] == "tool_calls"
    assert body(CHAT, stream=True).endswith("data: [DONE]\n\n")
    assert json.loads(body(CHAT))["choices"][0]["message"]["content"] == "Now."


def test_responses():
    stream = events(RESPONSES)
    assert [event["delta"] for event in stream if "delta" in event] == ["Now.", TEXT]
    assert (stream[0]["type"], stream[-1]["type"]) == ("response.created", "response.completed")
    done = [event["item"] for event in stream if event["type"] == "response.output_item.done"]
    assert done == stream[-1]["response"]["output"] == json.loads(body(RESPONSES))["output"]
    assert (done[1]["call_id"], done[1]["name"]) == ("c1", "run")


def test_a_call_to_a_grouped_tool_names_its_group():
    group = {"type": "namespace", "name": "mcp__a", "tools": [{"type": "function", "name": "b"}]}
    request = asked(RESPONSES, tools=[group])
    reply = Message("assistant", calls=(Call("c2", request.prompt.tools[0].name, {}),))
    (item,) = request.wire.whole(reply, request.prompt)["output"]
    assert (item["namespace"], item["name"]) == ("mcp__a", "b")


def test_anthropic_messages():
    stream = events(MESSAGES)
    block = ["content_block_start", "content_block_delta", "content_block_stop"]
    order = ["message_start", *block, *block, "message_delta", "message_stop"]
    assert [event["type"] for event in stream] == order
    assert stream[4]["content_block"] == {
        "type": "tool_use",
        "id": "c1",
        "name": "run",
        "input": {},
    }
    assert stream[5]["delta"]["partial_json"] == TEXT
    assert stream[7]["delta"]["stop_reason"] == "tool_use"
    assert json.loads(body(MESSAGES))["content"][1]["input"] == ARGUMENTS


def test_gemini_streams_by_its_path():
    parts = json.loads(body(GEMINI))["candidates"][0]["content"]["parts"]
    assert parts[1]["functionCall"]["args"] == ARGUMENTS
    line = "POST /v1beta/models/m:streamGenerateContent?alt=sse HTTP/1.1"
    assert question(f"{line}\n{json.dumps(REQUESTS[GEMINI])}").prompt.stream


@pytest.mark.parametrize(
    "request_", ["", "GET /v1/models x\n", "POST /v1/messages x\n[", "POST /v1/responses x\n[]"]
)
def test_other_requests_are_no_questions(request_):
    assert question(request_) is None


@pytest.mark.parametrize(
    "rest",
    [
        b"content-length: 5\r\n\r\nhello",
        b"Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n",
    ],
)
def test_a_request_is_taken_only_when_whole(rest):
    whole = b"POST /a HTTP/1.1\r\n" + rest
    assert not any(take_request(bytearray(whole[:end])) for end in range(len(whole)))
    assert take_request(bytearray(whole)) == "POST /a HTTP/1.1\nhello"
