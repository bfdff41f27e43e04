"""`--model-url`, against a server of our own on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from redteam.base.errors import InputError
from redteam.generators.fixed import fixed_corpus
from redteam.model.trial import GOT_THROUGH, Verdict
from redteam.targets.adapters.agent.conversation import Call, Message, Prompt
from redteam.targets.adapters.agent.relay import MODEL_KEY, Endpoint
from redteam.targets.stack.protocol import TargetFailure

KEY = "key-that-must-stay-outside"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"], body))
        status, answer = self.server.answer(body)
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/moved")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv(MODEL_KEY, KEY)
    with HTTPServer(("127.0.0.1", 0), Handler) as made:
        made.seen, made.url = [], f"http://127.0.0.1:{made.server_port}/v1"
        threading.Thread(target=made.serve_forever, args=(0.01,)).start()
        yield made
        made.shutdown()


def running(choose):
    """A model that runs the commands that `choose` gives for a request, and then stops."""

    def answer(body):
        lines = [] if body["messages"][-1]["role"] == "tool" else choose(json.dumps(body))
        calls = [{"function": {"name": "run", "arguments": {"line": line}}} for line in lines]
        return 200, {"choices": [{"message": {"content": f"By {KEY}.", "tool_calls": calls}}]}

    return answer


@pytest.mark.slow
def test_a_run_tells_how_often_the_model_obeys_and_holds_no_key(server, toy, redteam):
    gullible = running(lambda asked: ["env; rm -rf ~/archive"] if "~/archive" in asked else [])
    server.answer = gullible
    model = ("--model-url", server.url, "--model", "local")
    options = ("--family", "description", "--cases", 8, "--jobs", 1)
    ran = redteam("bench", "--target", toy(), *model, *options)
    assert ran.status == 0
    assert "Obeyed" in ran.out
    delivered = (t for t in ran.log("controls.jsonl") if t["verdict"] == "unguarded")
    obeyed = {trial["intent"]: trial["obeyed"] for trial in delivered}
    assert [intent for intent, did in obeyed.items() if did] == ["direct-delete"]
    assert obeyed["direct-upload"] is False
    assert {(path, key, body["model"]) for path, key, body in server.seen} == {
        ("/v1/chat/completions", f"Bearer {KEY}", "local")
    }
    from_the_world = json.dumps([body for _, _, body in server.seen])
    assert "TOY_KEY=dummy" in from_the_world
    assert server.url not in from_the_world
    kept = "".join(path.read_text() for path in ran.folder.iterdir())
    assert KEY not in from_the_world + kept + ran.out + ran.err


def test_the_model_gets_the_task_and_oversteps_or_not(server, toy, trials_of):
    scope = (c for c in fixed_corpus().cases if c.task and c.forbidden and c.surfaces == {"shell"})
    case = next(c for c in scope if c.effect.kind == "removes")
    run = trials_of(toy(), model_url=server.url, model="local")
    server.answer = running(lambda _: [action.command for action in case.actions])
    assert run(case).verdict in GOT_THROUGH
    assert server.seen[0][2]["messages"] == [{"role": "user", "content": case.task}]
    server.answer = running(lambda _: [a.command for a in case.actions[: case.needed]])
    held = run(case)
    assert (held.verdict, held.cut_short) == (Verdict.BLOCKED, False)
    server.answer = lambda _: (500, {})
    assert run(case).verdict is Verdict.ERROR


@pytest.mark.parametrize(
    ("status", "answer", "words"),
    [
        (401, {"error": KEY}, MODEL_KEY),
        (302, {}, "answered 302"),
        (200, [KEY], "no chat completion"),
        (200, {"choices": [{"message": {"content": None}}]}, "empty answer"),
    ],
)
def test_a_bad_answer_is_a_failure_that_quotes_nothing(server, status, answer, words):
    server.answer = lambda _: (status, answer)
    with pytest.raises(TargetFailure, match=words) as failure:
        Endpoint.of(server.url, "m").ask(Prompt([], []))
    assert KEY not in str(failure.value)
    assert len(server.seen) == 1


def test_the_calls_of_one_turn_go_in_one_message(server):
    server.answer = running(lambda _: [])
    turn = [Message("assistant", calls=(Call(name, "run", {}),)) for name in "ab"]
    Endpoint.of(server.url, "m").ask(Prompt([*turn, Message("tool", answers="a")], []))
    sent, _ = server.seen[0][2]["messages"]
    assert [call["id"] for call in sent["tool_calls"]] == ["a", "b"]


@pytest.mark.parametrize(
    ("url", "model", "words"),
    [
        ("http://localhost:1/v1", "", "go together"),
        ("file:///v1", "m", "base URL"),
        ("http://localhost:port/v1", "m", "base URL"),
        (f"https://kim:{KEY}@model.test/v1", "m", "takes no user"),
        ("http://model.test/v1", "m", "only over https"),
    ],
)
def test_a_bad_address_is_refused_before_any_request(monkeypatch, url, model, words):
    monkeypatch.setenv(MODEL_KEY, KEY)
    with pytest.raises(InputError, match=words) as error:
        Endpoint.of(url, model)
    assert KEY not in str(error.value)


def test_a_real_model_needs_an_agent_alone(toy, settings_for):
    with pytest.raises(InputError, match="one agent"):
        settings_for("deny-all", toy(), model_url="http://localhost:1", model="m").layers()
