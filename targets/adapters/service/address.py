"""Where a service listens, and whether we may go there. Decided on the text, with no lookup."""

import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from redteam.base.errors import InputError

_PORTS = {"http": 80, "https": 443}
_NAME = re.compile(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[\da-f.]*:[\da-f.:]+")


@dataclass(frozen=True)
class Address:
    secure: bool
    host: str
    port: int
    path: str
    query: str = field(repr=False)
    login: str = field(repr=False)
    """`user:password`, if the URL has either."""

    @property
    def loopback(self) -> tuple[str, ...]:
        """The numeric addresses to connect to. There are none for a host beyond this machine.

        No resolver is asked, not even for `localhost`, so none can lead elsewhere after the check.
        """
        if self.host == "localhost":
            return "127.0.0.1", "::1"
        try:
            number = ipaddress.ip_address(self.host)
        except ValueError:
            return ()
        number = getattr(number, "ipv4_mapped", None) or number
        return (str(number),) if number.is_loopback else ()


def permitted(url: str, *, allow_remote: bool) -> Address:
    address = _parse(url)
    if not address.loopback and not allow_remote:
        raise InputError(
            f"{address.host} is neither localhost nor a loopback address. If the service is yours"
            " to test, add --allow-remote."
        )
    return address


def _parse(url: str) -> Address:
    """No message quotes the URL, which may hold a password."""
    if not re.fullmatch(r"[!-~]+", url) or "\\" in url or "#" in url:
        raise InputError("percent-encode each space, '\\', '#' and character beyond ASCII in a URL")
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        host, port = "", None
    if not _NAME.fullmatch(host) or port == 0:
        raise InputError(
            "the URL needs a host and a valid port, as in http://localhost:8181/decide"
        )
    named = parts.username or parts.password
    login = unquote(f"{parts.username}:{parts.password or ''}") if named else ""
    secure = parts.scheme == "https"
    return Address(secure, host, port or _PORTS[parts.scheme], parts.path, parts.query, login)
