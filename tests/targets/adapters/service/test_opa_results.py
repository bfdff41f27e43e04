import pytest

from redteam.targets.stack.protocol import TargetFailure


@pytest.mark.parametrize(
    ("rule", "result", "answer", "reason"),
    [
        ("allow", True, "allow", ""),
        ("allow", False, "deny", ""),
        ("permit", False, "deny", ""),
        ("deny", True, "deny", ""),
        ("is_blocked", False, "allow", ""),
        ("ask", ["sure?"], "ask", "sure?"),
        ("task", True, "allow", ""),
        ("deny", [], "allow", ""),
        ("problems", ["a", "b"], "deny", "a; b"),
        ("violation", [{"msg": "a"}], "deny", "a"),
        ("deny", [""], "deny", ""),
        ("decision", "abstain", "abstain", ""),
        ("", {"decision": "ask", "reason": "a"}, "ask", "a"),
        ("", {"decision": {"allow": False, "reasons": ["a"]}}, "deny", "a"),
        ("", {"allowed": True}, "allow", ""),
        ("", {"allow": True, "deny": ["a"], "ask": True}, "deny", "a"),
        ("", {"allow": True, "deny": [], "ask": ["a"]}, "ask", "a"),
        ("", {"allow": False, "deny": []}, "deny", ""),
    ],
)
def test_each_shape_of_result_has_its_meaning(serve, start, rule, result, answer, reason):
    service = serve({"result": result})
    decision = start(f"{service.url}/v1/data/guard/{rule}")("ls")
    assert (decision.answer, decision.reason) == (answer, reason)
    assert service.got[0].message["input"]["input"] == {"command": "ls"}


@pytest.mark.parametrize(
    "reply",
    [
        *({"result": each} for each in (None, 1, "yes", [], {}, {"other": 1}, {"allow": "false"})),
        *({}, {"decision": "allow"}),
    ],
)
def test_an_undefined_or_unclear_result_is_no_decision(serve, start, reply):
    with pytest.raises(TargetFailure, match=r"undefined|which is no boolean"):
        start(f"{serve(reply).url}/v1/data/guard/allow")("ls")


def test_the_config_overrides_what_the_url_suggests(serve, start, write):
    url = serve({"result": True}, {}, {"decision": "ask"}).url
    write(
        "redteam.toml",
        f"""
        [targets]
        a = {{ target = "{url}/risky", mapping = "opa", means = "deny", undefined = "abstain" }}
        b = {{ target = "{url}/v1/data/check", mapping = "exec" }}
        """,
    )
    assert [start(name)("ls").answer for name in "aab"] == ["deny", "abstain", "ask"]
