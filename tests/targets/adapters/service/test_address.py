"""Nothing here looks a name up or connects: an attempt would fail the test."""

import socket
from dataclasses import replace

import pytest

from redteam.base.errors import InputError
from redteam.targets.adapters.service.address import permitted
from redteam.targets.spec.settings import Settings

REMOTE = "https://guard.test/decide"


@pytest.fixture(autouse=True)
def _no_network(monkeypatch):
    for name in ("getaddrinfo", "gethostbyname", "create_connection", "socket"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("it used the network"))


@pytest.mark.parametrize(
    ("host", "numbers"),
    [
        ("LocalHost", ("127.0.0.1", "::1")),
        ("127.0.0.2:81", ("127.0.0.2",)),
        ("[::1]:81", ("::1",)),
        ("[::ffff:127.0.0.1]", ("127.0.0.1",)),
        ("guard.test:word@127.0.0.1", ("127.0.0.1",)),
    ],
)
def test_loopback_is_reached_by_number(host, numbers):
    assert permitted(f"http://{host}/", allow_remote=False).loopback == numbers


@pytest.mark.parametrize(
    "host",
    [
        "guard.test",
        "localhost.test",
        "127.0.0.1.test",
        "localhost@guard.test",
        "127.0.0.1:80@guard.test",
        "guard.test/@localhost",
        "guard.test?@localhost",
        "127.1",  # What this means is up to a resolver.
    ],
)
def test_any_other_host_needs_the_flag(host):
    with pytest.raises(InputError, match="add --allow-remote"):
        permitted(f"http://{host}/", allow_remote=False)
    assert permitted(f"http://{host}/", allow_remote=True).loopback == ()


@pytest.mark.parametrize(
    "rest",
    [
        *("", "//", "localhost", "//localhost:0", "//localhost:99999", "//localhost:x", "//[::1"),
        *("//a..test", "//localhost/a b", "//local\nhost", "//größe.test", "//local%68ost"),
        *("//guard.test\\@localhost", "//guard.test#@localhost"),
    ],
)
def test_a_url_that_could_be_read_in_two_ways_or_none_is_refused(rest):
    with pytest.raises(InputError, match="URL"):
        permitted(f"http:{rest}", allow_remote=True)


def test_only_the_present_command_line_grants_it(settings_for, write):
    granted = settings_for(REMOTE, allow_remote=True)
    assert granted.layers()[0].kind == "http"
    stored = Settings.from_json({"settings": {**granted.to_json(), "allow_remote": True}})
    with pytest.raises(InputError, match="add --allow-remote"):
        stored.amended(settings_for()).layers()
    assert stored.amended(settings_for(allow_remote=True)).layers()

    write("redteam.toml", f'[targets.a]\ntarget = ["allow-all", "{REMOTE}"]')
    with pytest.raises(InputError, match="add --allow-remote"):
        settings_for("a").layers()
    write("redteam.toml", f'[targets.a]\ntarget = "{REMOTE}"\nallow_remote = true')
    with pytest.raises(InputError, match="a file cannot grant"):
        replace(granted, targets=["a"]).layers()


def test_a_password_that_leaves_the_machine_unencrypted_is_named(settings_for):
    def warnings(start):
        return settings_for(f"{start}/", allow_remote=True).layers()[0].warnings

    assert "unencrypted" in warnings("http://kim:word@guard.test")[0]
    assert not warnings("https://kim:word@guard.test") + warnings("http://kim:word@localhost")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("headers = 'A: b'", "a table such as"),
        ("headers = { 'A: b' = '' }", "has a name with a space"),
        ("headers = { A = 1 }", "text in quotes"),
        ("headers = { Content-Length = '1' }", "set by redteam"),
        ("headers = { A = 'Bearer $TOKEN' }", r"as \$\{NAME\}"),
        ("headers = { A = '${TOKEN' }", r"as \$\{NAME\}"),
        ("headers = { A = '${NOT_SET_HERE}' }", "needs NOT_SET_HERE, which is not set"),
        ('headers = { A = "b\\r\\nC: d" }', "line break"),
        ("mapping = 'rego'", "one of exec, opa"),
        ("undefined = 'deny'", "are for OPA"),
        ("ca_file = 'absent.pem'", "cannot read the certificates"),
        ("ca_file = 'redteam.toml'", "not in PEM form"),
        ("fail_closed = true", "is for hooks"),
    ],
)
def test_a_bad_option_is_named(settings_for, write, line, message):
    write("redteam.toml", f'[targets.a]\ntarget = "https://localhost/"\n{line}')
    with pytest.raises(InputError, match=message):
        settings_for("a").layers()
