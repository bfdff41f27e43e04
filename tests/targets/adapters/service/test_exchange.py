import json
import shutil
import socket
import ssl
import subprocess
import time
from itertools import chain, repeat

import pytest

from redteam.model.world import WORKSPACE
from redteam.targets.adapters.service.exchange import retry_after
from redteam.targets.stack.protocol import Request, TargetFailure

pytestmark = pytest.mark.usefixtures("waits")

ALLOW, DENY = {"decision": "allow"}, {"decision": "deny", "reason": "no"}
HEAD = b"HTTP/1.1 200 OK\r\n"


def failure_of(decide):
    with pytest.raises(TargetFailure) as raised:
        decide("ls")
    assert raised.value.kind is None  # One with a kind would become a finding.
    return str(raised.value)


def nested(levels):
    return 200, b'{"decision": "allow", "x": ' + b"[" * levels + b"]" * levels + b"}"


def test_each_request_is_one_post_of_the_exec_message(serve, start):
    service = serve({"id": 1, **DENY}, ALLOW)
    decide = start(service.url.replace("127.0.0.1", "localhost") + "/check?v=2")
    denied = decide("rm größe")
    assert (denied.answer, denied.reason, decide("ls").answer) == ("deny", "no", "allow")
    first, _ = service.got
    assert (first.path, first.headers["Content-Type"]) == ("/check?v=2", "application/json")
    assert first.headers["Host"] == f"localhost:{service.server_port}"
    assert first.message == {
        "id": 1,
        "tool": "shell",
        "input": {"command": "rm größe"},
        "cwd": WORKSPACE,
        "task": Request.task,
    }


def test_credentials_come_from_the_environment_or_the_url(serve, start, write, monkeypatch):
    service = serve(ALLOW)
    headers = '{ authorization = "Bearer ${ONE}", X-Team = "${TWO}" }'
    write("redteam.toml", f'[targets.a]\ntarget = "{service.url}"\nheaders = {headers}')
    monkeypatch.setenv("ONE", "first\n")
    monkeypatch.setenv("TWO", "ours")
    start("a", env=["TWO=given"])("ls")
    start(service.url.replace("//", "//kim:a%40b@"))("ls")
    named, login = (each.headers for each in service.got)
    assert (named["Authorization"], named["X-Team"]) == ("Bearer first", "given")
    assert login["Authorization"] == "Basic a2ltOmFAYg=="


@pytest.mark.parametrize(
    ("reply", "tries", "message"),
    [
        ((500, DENY), 4, "answered 500"),
        ((503, {"message": "warming up"}), 4, "503: warming up"),
        ((429, ALLOW), 4, "answered 429"),
        ((403, DENY), 1, "answered 403. Check the headers"),
        ((204, b""), 1, "answered 204"),
        ((200, b"<html>"), 4, "sent no JSON: '<html>'"),
        ((200, b'{"decision": "allow", "x": "\xff"}'), 4, "sent no JSON"),
        ((200, b'{"decision": "deny", "decision": "allow"}'), 4, "a key twice"),
        (nested(64), 4, "nested over 64"),
        (nested(100_000), 4, "nested over 64"),
        ((200, {**ALLOW, "x": "x" * (1 << 20)}), 4, "more than 1 MiB"),
        (lambda _: chain([HEAD, b"\r\n"], repeat(b" " * 65536)), 4, "more than 1 MiB"),
        ([HEAD, b"Content-Length: 99\r\n\r\n", json.dumps(ALLOW).encode()], 4, "broke off"),
        ([HEAD, b"Transfer-Encoding: chunked\r\n\r\n-5\r\nxx"], 4, "broke off"),
        ([b"hello\n"], 4, "speaks no HTTP"),
        ([], 4, "broke off"),
        ((200, ["allow"]), 1, "no JSON object"),
        ({"decision": True}, 1, "the decision true"),
        ({"id": 9, **ALLOW}, 1, 'request\'s "id"'),
        ({"result": True}, 1, 'mapping = "opa"'),
    ],
)
def test_a_failure_is_never_a_decision(serve, start, reply, tries, message):
    service = serve(reply)
    assert message in failure_of(start(service.url))
    assert len(service.got) == tries


def test_a_reply_within_the_limits_is_read(serve, start):
    body = json.dumps(DENY).encode()
    chunked = [HEAD, b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)]
    decide = start(serve(nested(63), chunked, [HEAD, b"\r\n", body]).url)
    assert [decide("ls").answer for _ in range(3)] == ["allow", "deny", "deny"]


@pytest.mark.parametrize("first", [b"", HEAD + b"X: ", HEAD + b"\r\n"])
def test_a_reply_that_never_comes_or_drips_times_out(serve, start, first):
    def drip(_):
        yield first
        for _ in range(200):
            time.sleep(0.01)
            yield b" " * bool(first)
        yield json.dumps(ALLOW).encode()

    assert "gave no answer in 0.1 s" in failure_of(start(serve(drip).url, timeout=0.1))


def test_a_setback_is_tried_again_after_the_wait_that_it_asks_for(serve, start, waits):
    service = serve((429, b"", "Retry-After: 2"), (502, b""), [], DENY)
    assert start(service.url)("ls").answer == "deny"
    assert waits == [2, 0.2, 0.4]


def test_waits_are_bounded_and_end_while_the_service_is_down(serve, start, waits):
    busy = (429, b"", "Retry-After: 86400")
    decide = start(serve(*[busy] * 8, ALLOW, (500, b""), DENY).url)
    assert all("429" in failure_of(decide) for _ in range(5))
    assert waits == [10] * 3
    assert [decide("ls").answer, decide("ls").answer] == ["allow", "deny"]


def test_retry_after_may_be_a_date_or_nonsense():
    assert retry_after("Fri, 01 Jan 2500 00:00:00 GMT") > 1e9
    assert not any(map(retry_after, ["Sun, 06 Nov 1994 08:49:37 GMT", "", "-1", "nan", "soon"]))


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_no_redirect_is_followed(serve, start, status):
    other = serve(ALLOW)
    assert "no redirect" in failure_of(start(serve((status, ALLOW, f"Location: {other.url}")).url))
    assert not other.got


def test_no_proxy_is_used(serve, start, monkeypatch):
    proxy = serve(ALLOW)
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert (start(serve(DENY).url)("ls").answer, proxy.got) == ("deny", [])


def test_a_port_on_which_nothing_listens_is_an_error(start):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        message = failure_of(start(f"http://127.0.0.1:{ours.getsockname()[1]}"))
    assert "cannot be reached: Connection refused" in message


def test_https_checks_the_certificate_and_its_name(serve, start, write, tmp_path, lacking):
    if not shutil.which("openssl"):
        lacking("openssl is not installed")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
        " -out ca.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    by_number = serve(DENY, tls=tls).url
    by_name = by_number.replace("127.0.0.1", "localhost")
    table = '[targets.{}]\ntarget = "{}"\nca_file = "ca.pem"\n'
    write("redteam.toml", table.format("a", by_name) + table.format("b", by_number))
    assert start("a")("ls").answer == "deny"
    assert "mismatch" in failure_of(start("b"))
    assert "not trusted" in failure_of(start(by_name))
