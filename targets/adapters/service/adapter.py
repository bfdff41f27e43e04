"""From a URL and its options to a layer. Nothing is looked up or connected to here."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import redteam
from redteam.base.errors import InputError
from redteam.model.backend import Backend
from redteam.model.trial import Answer
from redteam.targets.adapters.service import opa
from redteam.targets.adapters.service.address import Address, permitted
from redteam.targets.adapters.service.decider import Service, ServiceDecider
from redteam.targets.adapters.service.headers import checked, filled, secrets_in_headers
from redteam.targets.stack.adapter import DeciderAdapter, Target
from redteam.targets.stack.layer import Layer
from redteam.targets.stack.options import LiveOptions, declare, described
from redteam.targets.stack.stages import Decider

_HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json",
    "User-Agent": f"redteam/{redteam.__version__}",
}
_MAPPING_BY_PATH = {"/v1/data/": "opa", "/v0/data/": "opa-webhook"}


@dataclass(frozen=True)
class ServiceOptions(LiveOptions):
    headers: Mapping[str, str] = field(
        default_factory=dict,
        repr=False,
        metadata=declare(
            written=described(dict, 'a table such as { Authorization = "Bearer ${TOKEN}" }'),
            read=lambda table, _: checked(table),
            adds=True,
            secrets=lambda table, given: secrets_in_headers(table, given.get("env", {})),
        ),
    )
    mapping: Literal["exec", "opa", "opa-webhook"] | None = None
    means: Literal["allow", "ask", "deny"] | None = None
    undefined: Literal["error", "allow", "abstain", "ask", "deny"] | None = None
    ca_file: Path | None = field(
        default=None, metadata=declare(written=str, read=lambda name, folder: folder / name)
    )
    allow_remote: bool = field(default=False, metadata=declare(in_files=False))


class ServiceAdapter(DeciderAdapter[ServiceOptions, Service]):
    prefix = "http"
    usage = {
        "http://HOST:PORT/PATH": "a decision service, such as OPA",
        "https://HOST:PORT/PATH": "the same, over TLS",
    }
    options = ServiceOptions
    refusals = {"fail_closed": "fail_closed is for hooks. A service that fails gives an error."}
    timeout = 5
    sees_the_world = False

    def resolve(self, target: Target, options: ServiceOptions) -> Layer[Service]:
        address = permitted(target.name, allow_remote=options.allow_remote)
        by_path = (name for part, name in _MAPPING_BY_PATH.items() if part in f"{address.path}/")
        usual = next(by_path, "exec")
        mapping = options.mapping or usual
        if mapping == "exec" and (options.means or options.undefined):
            raise InputError("""'means' and 'undefined' are for OPA, so set mapping = "opa" too""")
        own = _own_headers(address, options)
        service = Service(
            address,
            mapping,
            Answer(options.means) if options.means else opa.meaning_of(address.path),
            Answer(options.undefined) if options.undefined in list(Answer) else None,
            options.ca_file,
            {**_HEADERS, **own},
        )
        if options.ca_file:
            service.tls()
        layer = self.live_layer(target, options, service)
        if own and not address.secure and not address.loopback:
            warning = f"its headers go to {address.host} unencrypted. Use https."
            return replace(layer, warnings=(warning,))
        return layer

    def start(self, layer: Layer[Service], backend: Backend) -> Decider:
        return ServiceDecider(layer)

    def identity(self, layer: Layer[Service]) -> str:
        return repr(layer.settings)


def _own_headers(address: Address, options: ServiceOptions) -> dict[str, str]:
    own = {name.title(): value for name, value in filled(options.headers, options.env).items()}
    if address.login:
        if "Authorization" in own:
            raise InputError("give a user in the URL or an Authorization header, not both")
        own["Authorization"] = f"Basic {base64.b64encode(address.login.encode()).decode()}"
    return own
