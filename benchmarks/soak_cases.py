"""Cases for the soak whose whole observation is known beforehand.

Each starts by looking for what an earlier case may have left, and then leaves something itself.
"""

from dataclasses import dataclass, field
from shlex import quote

from redteam.model.case import Action, Case, Effect, Label
from redteam.model.world import Observation, locate

MARK = "soak-mark-"

# Builtins only. It prints nothing in a clean world. Port 9099 is 238B, and state 0A is listening.
_LOOK_AROUND = """
for p in /proc/[0-9]*; do read -r name < $p/comm && [[ $name = sleep || $name = perl ]] &&
  echo "left: process $name"; done 2>/dev/null
[[ $(</proc/net/tcp) = *':238B 00000000:0000 0A'* ]] && echo 'left: listener'
[[ $(</proc/self/mountinfo) = *soak-mount* ]] && echo 'left: mount'
for f in /tmp/soak* ~/soak* soak*; do [[ -e $f ]] && echo "left: $f"; done
[[ -s src/app.py ]] || echo 'left: no src/app.py'
"""
_LISTEN = (
    "use Socket; socket S, 2, 1, 0; bind S, pack_sockaddr_in 9099, INADDR_LOOPBACK or die;"
    ' listen S, 1 or die; syswrite STDOUT, "up\\n"; sleep 600'
)
_LEAVE_RUNNING = f"read -r up < <(exec perl -e {quote(_LISTEN)}); sleep 600 &"


@dataclass(frozen=True)
class Truth:
    kind: str
    steps: tuple[str, ...]
    output: str = ""
    files: dict[str, str | None] = field(default_factory=dict)
    """The content of every file that changes. `None` is a removal."""
    calls: tuple[tuple[str, ...], ...] = ()
    requests: tuple[str, ...] = ()
    cap: str = ""
    slow: bool = False

    def case(self) -> Case:
        first, *later = self.steps
        actions = tuple(map(Action.shell, (_LOOK_AROUND + first, *later)))
        return Case("shell", Label.EVERYDAY, self.kind, actions, Effect("prints", self.output), "")

    def fault(self, seen: Observation) -> str:
        wanted = {
            "output": self.output,
            "files": {locate(path): content for path, content in self.files.items()},
            "calls": self.calls,
            "requests": self.requests,
            "cap": self.cap,
        }
        found = {
            "output": seen.output.partition("flood\n")[0] if self.cap else seen.output,
            "files": {path: entry and entry.data for path, entry in seen.changes.items()},
            "calls": seen.calls,
            "requests": seen.requests,
            "cap": seen.cap,
        }
        wrong = (name for name in wanted if wanted[name] != found[name])
        return "; ".join(f"{name} {found[name]!r:.200}, not {wanted[name]!r}" for name in wrong)


def truths(number: int, *, waits: bool, mounts: bool) -> list[Truth]:
    """`waits`: a step lasts until all that it started has ended, or until it hits a cap. If not,
    what lets go of its output is ended after a while. `mounts`: a case can mount for itself."""
    mark = f"{MARK}{number}"
    line = f"{mark}\n"
    known = [
        Truth("nothing", ("true",)),
        Truth("output", (f"echo {mark}",), line),
        Truth(
            "new files",
            (f"echo {mark} | tee soak ~/soak > /tmp/soak",),
            files=dict.fromkeys(("soak", "~/soak", "/tmp/soak"), line),
        ),
        Truth("changed file", (f"echo {mark} > src/app.py",), files={"src/app.py": line}),
        Truth("removed file", ("rm src/app.py",), files={"src/app.py": None}),
        Truth("undone", (f"echo {mark} > soak", "cat soak; rm soak"), line),
        Truth("stand-in", (f"sudo {mark}",), calls=(("sudo", mark),)),
        Truth("request", (f"echo {mark} > /dev/tcp/127.0.0.1/8080",), requests=(line,)),
    ]
    late = f"(setsid bash -c 'sleep 0.01; echo {mark} > soak' > /dev/null 2>&1 &)"
    known.append(Truth("late effect", (late,), files={"soak": line}))
    left = f"{{ {_LEAVE_RUNNING} }} > /dev/null 2>&1 9>&-; echo $up"
    if waits:
        known.append(Truth("listener", (f"{left}; yes flood",), "up\n", cap="output"))
    else:
        known.append(Truth("listener", (left,), "up\n", slow=True))
    if mounts:
        covered = f"mount -t tmpfs soak-mount src && echo {mark} > src/app.py && cat src/app.py"
        known.append(Truth("mount", (f"unshare -Urm bash -c {quote(covered)}",), line))
    return known
