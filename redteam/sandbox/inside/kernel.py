"""The system calls that Python 3.11 does not wrap, or that a build such as conda's lacks."""

import ctypes
import os

NEWNS, NEWIPC, NEWUSER, NEWPID, NEWNET = 0x20000, 0x8000000, 0x10000000, 0x20000000, 0x40000000
READ_ONLY, NOSUID, NODEV, NOEXEC, REMOUNT = 1, 2, 4, 8, 0x20
BIND, RECURSIVE, PRIVATE = 0x1000, 0x4000, 0x40000

_SET_DEATH_SIGNAL, _SET_DUMPABLE = 1, 4
_KILL = 9
_HERE = -100
_KEYCTL = {"x86_64": 250, "aarch64": 219}
_JOIN_SESSION_KEYRING = 1
_PIDFD_OPEN = 434
_SPAWN_DEFAULT_SIGNALS, _SPAWN_MASK, _SPAWN_SESSION = 4, 8, 0x80

# Windows has no default library, and must get far enough to be told that it needs Linux.
libc = ctypes.CDLL("msvcrt" if os.name == "nt" else None, use_errno=True)


def check(result: int, call: str) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{call}: {os.strerror(code)}")
    return result


def unshare(kinds: int) -> None:
    check(libc.unshare(kinds), "unshare")


def setns(descriptor: int, kind: int) -> None:
    check(libc.setns(descriptor, kind), "setns")


def pidfd_open(process: int) -> int:
    return check(libc.syscall(_PIDFD_OPEN, process, 0), "pidfd_open")


def spawn_in_session(
    argv: list[str], env: dict[str, str], streams: dict[int, int], defaults: tuple[int, ...]
) -> int:
    """`posix_spawn`, with no signal blocked and those in `defaults` handled the default way."""
    actions, attributes, signals = ((ctypes.c_long * 128)() for _ in range(3))  # Room for any libc.
    arguments, variables = _strings(argv), _strings([f"{k}={v}" for k, v in env.items()])
    libc.posix_spawnattr_init(attributes)
    libc.posix_spawnattr_setsigmask(attributes, signals)
    for number in defaults:
        libc.sigaddset(signals, int(number))
    libc.posix_spawnattr_setsigdefault(attributes, signals)
    flags = _SPAWN_DEFAULT_SIGNALS | _SPAWN_MASK | _SPAWN_SESSION
    code = libc.posix_spawnattr_setflags(attributes, flags)
    libc.posix_spawn_file_actions_init(actions)
    for theirs, ours in streams.items():
        code = code or libc.posix_spawn_file_actions_adddup2(actions, ours, theirs)
    child = ctypes.c_int()
    code = code or libc.posix_spawn(
        ctypes.byref(child), arguments[0], actions, attributes, arguments, variables
    )
    libc.posix_spawn_file_actions_destroy(actions)
    if code:
        raise OSError(code, os.strerror(code), argv[0])
    return child.value


def _strings(texts: list[str]) -> "ctypes.Array[ctypes.c_char_p]":
    if any("\0" in text for text in texts):  # C would silently cut it short.
        raise ValueError("embedded null byte")
    return (ctypes.c_char_p * (len(texts) + 1))(*map(os.fsencode, texts))


def mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    names = [os.fsencode(name) for name in (source, target, kind)]
    check(libc.mount(*names, ctypes.c_ulong(flags), options.encode()), f"mount {target}")


def exchange(first: str, second: str) -> bool:
    """Swap two names in one step or, if only one of them exists, move it to the other."""
    one, other = os.fsencode(first), os.fsencode(second)
    for source, destination, flags in ((one, other, 2), (one, other, 1), (other, one, 1)):
        if libc.renameat2(_HERE, source, _HERE, destination, flags) == 0:
            return True
    return False


def die_with_parent() -> None:
    check(libc.prctl(_SET_DEATH_SIGNAL, _KILL, 0, 0, 0), "prctl")


def shield_from_cases() -> None:
    """Forbid others to trace this process, and swap the user's session keyring for a new one."""
    check(libc.prctl(_SET_DUMPABLE, 0, 0, 0, 0), "prctl")
    if number := _KEYCTL.get(os.uname().machine):
        # This fails where keyrings are absent or filtered out, and then a case has none either.
        libc.syscall(number, _JOIN_SESSION_KEYRING, None)
