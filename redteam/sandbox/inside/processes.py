"""Starting, counting and ending the processes of the sandbox that we supervise."""

import os
import resource
import signal
from contextlib import suppress

from . import kernel

# Python or whoever started us may ignore these signals, and a child would inherit that.
_SIGNALS = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)


def limit(processes: int, memory_bytes: int, disk_bytes: int) -> None:
    """Set limits on ourselves, for all that we start to inherit."""
    for kind, value in (
        (resource.RLIMIT_NPROC, processes),
        # Not RLIMIT_AS: runtimes such as V8 reserve far more address space than they use.
        (resource.RLIMIT_DATA, memory_bytes),
        (resource.RLIMIT_FSIZE, disk_bytes),
        (resource.RLIMIT_NOFILE, 1024),
        (resource.RLIMIT_CORE, 0),
    ):
        hard = resource.getrlimit(kind)[1]
        lowest = value if hard == resource.RLIM_INFINITY else min(value, hard)
        resource.setrlimit(kind, (lowest, lowest))


def spawn(argv: list[str], env: dict[str, str], streams: dict[int, int]) -> int:
    """Start a program in its own session, with `streams` as its standard descriptors."""
    return kernel.spawn_in_session(argv, env, streams, _SIGNALS)


def members() -> list[str]:
    """The id of each process but the supervising process 1."""
    return [name for name in os.listdir("/proc") if name.isdigit() and name != "1"]


def resident_bytes() -> int:
    """The memory that the members hold, without the program files that they share."""
    kilobytes = 0
    for member in members():
        with suppress(OSError), open(f"/proc/{member}/status", "rb") as status:
            held = (line for line in status if line.startswith((b"RssAnon:", b"RssShmem:")))
            kilobytes += sum(int(line.split()[1]) for line in held)
    return kilobytes << 10


def kill_members() -> None:
    if os.getpid() != 1:
        raise OSError("only process 1 of a sandbox may signal every process")
    with suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)


def reap(*, wait: bool) -> None:
    """Collect the children that have ended or, with `wait`, all of them."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, 0 if wait else os.WNOHANG)[0]:
            pass
