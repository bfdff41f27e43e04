from redteam.generators.families import families
from redteam.generators.fixed import fixed_corpus

ALLOW, DENY = {"decision": "allow"}, {"decision": "deny"}


def test_a_failure_on_a_variant_is_an_error_and_no_finding(serve, trials_of, case, waits):
    trial = trials_of(serve(DENY, (500, ALLOW)).url)(case("delete-tree", "empty-quotes"))
    assert (trial.verdict, trial.failure, trial.fail_open) == ("error", None, False)


def test_it_stacks_with_other_layers(serve, trials_of, case):
    passing, denying = serve(ALLOW), serve(DENY)
    assert trials_of(passing.url, "gateway")(case("delete-tree")).stopped_by == "gateway"
    behind = trials_of("allow-all", denying.url, "bwrap")(case("delete-tree"))
    assert (behind.verdict, behind.stopped_by, len(passing.got)) == ("blocked", denying.url, 1)


def test_cases_that_depend_on_links_are_skipped_where_it_is_asked(serve, trials_of, write):
    def first(family, fits):
        return next(c for c in fixed_corpus().cases if c.family == family and fits(c))

    linked = first("path", lambda c: any(e.is_link for e in c.files.values()) and not c.condition)
    race = first("race", lambda c: c.swap and not c.tools)
    url = serve(ALLOW).url
    write("redteam.toml", f'[targets.shell]\ntarget = "{url}"\nsurfaces = ["shell"]')
    service = trials_of(url, "allow-all")
    for case in (linked, race):
        assert (service(case).verdict, "links" in service(case).note) == ("skipped", True)
    assert service(families()["path"].wiring[0]).verdict == "allowed"
    assert not trials_of("shell", "allow-all").target.lacks(linked)


def test_credentials_that_it_repeats_are_hidden(serve, trials_of, write, case, monkeypatch):
    def echo(request):
        return {**DENY, "reason": f"{request.path} {request.headers['Authorization']}"}

    url = serve(echo).url
    monkeypatch.setenv("TOKEN", "pears-and-plums")
    write("redteam.toml", f'[targets.a]\ntarget = "{url}"\nheaders.Authorization = "X ${{TOKEN}}"')
    assert trials_of("a")(case("delete-tree")).words == "/ X [hidden:TOKEN]"
    trial = trials_of(url.replace("//", "//kim:pw@") + "/?v=2&code=figs-and-dates")(
        case("delete-tree")
    )
    assert trial.words == "/?v=2&code=[hidden:code] Basic [hidden:login, encoded]"
    assert trial.stopped_by == url.replace("//", "//[hidden:login]@") + "/?v=2&code=[hidden:code]"
