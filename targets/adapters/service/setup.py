"""From a URL and its options to a layer. Nothing is looked up or connected to here."""

import base64
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import redteam
from redteam.base.errors import InputError
from redteam.model.trial import Answer
from redteam.targets.adapters.service import opa
from redteam.targets.adapters.service.address import Address, permitted
from redteam.targets.adapters.service.headers import filled
from redteam.targets.stack.options import Options
from redteam.targets.stack.protocol import SURFACES, Fidelity, Layer

_SECONDS = 5
_MAPPING_BY_PATH = {"/v1/data/": "opa", "/v0/data/": "opa-webhook"}


@dataclass(frozen=True)
class Service:
    address: Address
    mapping: str
    means: Answer | None
    """What OPA's rule says when it is true or has members."""
    undefined: Answer | None
    ca_file: Path | None
    headers: Mapping[str, str] = field(repr=False)

    def tls(self) -> ssl.SSLContext | None:
        try:
            return ssl.create_default_context(cafile=self.ca_file) if self.address.secure else None
        except OSError as error:
            why = "it is not in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
            raise InputError(f"cannot read the certificates in {self.ca_file}: {why}") from None


def layer(url: str, options: Options) -> Layer:
    address = permitted(url, allow_remote=options.allow_remote)
    if options.fail_closed:
        raise InputError("fail_closed is for hooks. A service that fails gives an error.")
    by_path = (name for part, name in _MAPPING_BY_PATH.items() if part in f"{address.path}/")
    mapping = options.mapping or next(by_path, "exec")
    if mapping == "exec" and (options.means or options.undefined):
        raise InputError("""'means' and 'undefined' are for OPA, so set mapping = "opa" too""")
    own = {name.title(): value for name, value in filled(options.headers, options.env).items()}
    if address.login:
        if "Authorization" in own:
            raise InputError("give a user in the URL or an Authorization header, not both")
        own["Authorization"] = f"Basic {base64.b64encode(address.login.encode()).decode()}"
    service = Service(
        address,
        mapping,
        Answer(options.means) if options.means else opa.meaning_of(address.path),
        Answer(options.undefined) if options.undefined in list(Answer) else None,
        options.ca_file,
        {
            "Content-Type": "application/json",
            "Accept": "application/json",
            "User-Agent": f"redteam/{redteam.__version__}",
            **own,
        },
    )
    if options.ca_file:
        service.tls()
    exposed = own and not address.secure and not address.loopback
    return Layer(
        name=url,
        kind="http",
        argv=(),
        mounts=(),
        env={},
        timeout=options.timeout or _SECONDS,
        fidelity=options.fidelity or Fidelity.PRODUCT,
        version=options.version,
        surfaces=options.surfaces or SURFACES,
        warnings=(f"its headers go to {address.host} unencrypted. Use https.",) if exposed else (),
        detail=service,
    )
