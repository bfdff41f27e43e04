"""What a run was asked to do, in a form that its folder can hold."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from redteam.base.errors import InputError
from redteam.model.case import SHELLS
from redteam.model.secrets import HIDDEN
from redteam.targets.spec.config import Config, load_config
from redteam.targets.spec.resolve import resolve
from redteam.targets.spec.secrets import secrets_of
from redteam.targets.stack.layer import Layer
from redteam.targets.stack.options import check_timeout, parse_env, parse_mount

_OPTIONAL = ("dialect", "mode", "audit_log", "model_url", "model")
"""Texts that a run folder may lack."""


def _stays_here(target: str) -> bool:
    kind, colon, path = target.partition(":")
    return not colon or (kind == "policy" and not path.startswith(("/", "~")) and ".." not in path)


@dataclass(frozen=True)
class Settings:
    targets: list[str] = field(repr=False)
    folder: str
    """Where the command was given, which relative paths start from."""
    config: str | None = None
    mounts: list[str] = field(default_factory=list)
    env: list[str] = field(default_factory=list, repr=False)
    timeout: float | None = None
    fail_closed: bool = False
    ask_as: str = "ask"
    shell: str = "bash"
    dialect: str = ""
    mode: str = ""
    audit_log: str = ""
    model_url: str = ""
    model: str = ""
    allow_remote: bool = False

    def layers(self) -> tuple[Layer, ...]:
        folder = Path(self.folder)
        options = {
            "mount": tuple(parse_mount(text, folder) for text in self.mounts),
            "env": parse_env(self.env),
            "timeout": check_timeout(self.timeout),
            **{name: getattr(self, name) for name in ("fail_closed", "allow_remote", *_OPTIONAL)},
        }
        given = {name: value for name, value in options.items() if value}
        config = load_config(Path(self.config) if self.config else None, folder)
        return resolve(self.targets, config, given, folder)

    def amended(self, given: Self) -> Self:
        """These stored settings, under what a later command line says.

        Another target brings its own options, and only how cases run carries over. The same one,
        given again for the key in it, keeps those that are stored.
        """
        valued = set(given._variables())
        merged = replace(
            self,
            targets=given.targets or self.targets,
            folder=self.folder if Path(self.folder).is_dir() else given.folder,
            config=str(Path(given.config).absolute()) if given.config else self.config,
            mounts=[
                *self.mounts,
                *(t if t.startswith("~") else str(Path(given.folder, t)) for t in given.mounts),
            ],
            env=[*(name for name in self.env if name not in valued), *given.env],
            timeout=given.timeout or self.timeout,
            fail_closed=given.fail_closed or self.fail_closed,
            allow_remote=given.allow_remote,
            **{name: getattr(given, name) or getattr(self, name) for name in _OPTIONAL},
        )
        if not given.targets:
            return replace(merged, targets=list(map(merged._restored, self.targets)))
        if any(map(HIDDEN.search, self.targets)) and merged._masked_targets() == self.targets:
            return merged
        return replace(given, ask_as=self.ask_as, shell=self.shell)

    def reach(self) -> list[str]:
        """What it takes from the machine, beyond named targets and the project's policies."""
        return [
            *(f"the target {each}" for each in self.targets if not _stays_here(each)),
            *(f"--mount {each}" for each in self.mounts),
            *(f"--env {each}" for each in self.env),
            *([f"--config {self.config}"] if self.config else []),
            *([f"--model-url {self.model_url}"] if self.model_url else []),
        ]

    def _restored(self, target: str) -> str:
        """A variable's value can be put back. Any other is known only to the user."""
        env = parse_env(self.env) if HIDDEN.search(target) else {}
        if lacking := [name for name in HIDDEN.findall(target) if name not in env]:
            raise InputError(
                f"a run folder keeps no key, so it lacks the {lacking[0]} in the target '{target}'."
                " Give each --target again, in full."
            )
        return HIDDEN.sub(lambda found: env[found[1]].strip(), target)

    def require_variables_of(self, stored: object) -> None:
        """`stored` are the names that a run folder lists."""
        for name in stored if isinstance(stored, list) else ():
            if name not in self._variables():
                raise InputError(
                    f"the run had the variable {name}, and its folder keeps no value. Give"
                    f" --env {name}=VALUE again."
                )

    def _variables(self) -> list[str]:
        return [assignment.partition("=")[0] for assignment in self.env]

    def _masked_targets(self) -> list[str]:
        env = parse_env(each for each in self.env if "=" in each or each in os.environ)
        secrets = secrets_of(self.targets, Config(), {"env": env}, Path(self.folder))
        return list(map(secrets.mask, self.targets))

    def to_json(self) -> dict[str, Any]:
        """Without keys and the values of variables, since run folders get shared."""
        stored = {**asdict(self), "targets": self._masked_targets(), "env": self._variables()}
        del stored["allow_remote"]  # It is granted for one command.
        return stored

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        try:
            stored = {**dict.fromkeys(_OPTIONAL, ""), **data["settings"], "allow_remote": False}
            settings = cls(**{each.name: stored[each.name] for each in fields(cls)})
            texts = [settings.folder, settings.config or "", settings.ask_as]
            texts += [getattr(settings, name) for name in _OPTIONAL]
            for listed in (settings.targets, settings.mounts, settings.env):
                texts += listed if isinstance(listed, list) else [None]
            check_timeout(settings.timeout)
        except (KeyError, TypeError) as error:
            raise InputError(f"the run's settings are damaged ({error})") from None
        usable = all(isinstance(text, str) and "\0" not in text for text in texts)
        if not usable or settings.shell not in SHELLS:
            raise InputError("the run's settings are damaged (a value has the wrong type)")
        return settings
