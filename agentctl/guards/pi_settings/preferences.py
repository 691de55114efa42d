"""A person's pi-privacy and pi-redact settings, turned into the ledger's.

Each setting is tried by itself, so one that cannot be honoured costs only a note. A note names the file,
the key and the place in a list, and never a value, which may be a credential.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from agentctl.base.jsonfile import read_settings
from agentctl.base.paths import Paths
from agentctl.detect.rules.catalogue import unknown_rules
from agentctl.ledger.applied import AgentSpec, Policy
from agentctl.ledger.schema import guards
from agentctl.ledger.schema import pii_filter as filtering
from agentctl.ledger.schema.providers import Provider
from agentctl.ledger.user_config import load_user_policy
from agentctl.posture.claims import vendor_of

_GUARD_KEYS = {
    "piiPolicy": "personal_data",
    "toolExfilPolicy": "exfiltration",
    "toolResultPolicy": "tool_results",
    "downgradePolicy": "downgrade",
    "toolSurfacePolicy": "tool_surface",
    "toolSurfaceCommand": "surface_command",
    "showBadge": "badge",
    "badgeSinks": "badge_sinks",
    "badgeKey": "badge_key",
    "modelPicker": "model_picker",
    "modelPickerCommand": "model_picker_command",
}
_FILTER_LISTS = {
    "piiAllow": "allow",
    "disabledRules": "disable_rules",
    "piiEntities": "enable_rules",
    "sensitiveFields": "sensitive_fields",
    "rules": "patterns",
    "exceptions": "exceptions",
}
_ALWAYS_ON = ("installDispatcher", "registerProviders", "useDispatcherTransport")
_CODE_ONLY = (
    "onPosture",
    "resolveTier",
    "renderBadge",
    "renderPiiAutoRedact",
    "privateerVerifiedTee",
    "piiUnattended",
)
_PRIVACY_KEYS = (*_GUARD_KEYS, *_ALWAYS_ON, "piiAllow", "piiAllowDefaults", "enforceOpenRouterZdr")
_REDACT_KEYS = ("enabled", *list(_FILTER_LISTS)[1:])
_NEVER_FROM_PROJECTS = ("toolSurfaceCommand", "modelPickerCommand", "piiAllow", "enabled", "disabledRules")
_VARIABLES = {
    "PI_PRIVACY_" + re.sub(r"(?=[A-Z])", "_", key).upper().replace("OPEN_R", "OPENR"): key
    for key in _PRIVACY_KEYS
}
_BOOLEAN = TypeAdapter(bool)


class _Refused(Exception):
    pass


class Files(NamedTuple):
    """Where pi-redact keeps its settings."""

    own: Path
    project: Path
    under: Policy
    """What they add to."""


@dataclass
class Preferences:
    """The settings in force for one run, and where they came from."""

    policy: Policy
    ledgered: bool = True
    """The policy was applied from a ledger, and is not merely the defaults."""
    masking: bool = True
    """pi-redact's default for sessions that have made no choice."""
    enforce_zdr: bool = False
    files: Files | None = None
    """None for an agent of the fleet, whose settings are the ledger's alone."""
    used: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def may_loosen(self) -> bool:
        return not self.ledgered or self.policy.guards.allow_loosening

    def provider(self, provider: Provider) -> Provider:
        pinned = self.enforce_zdr and vendor_of(provider) == "openrouter"
        return provider.model_copy(update={"enforce_zdr": True}) if pinned else provider


def of_agent(policy: Policy, agent: AgentSpec) -> Preferences:
    """An agent of the fleet reads no file and no variable: its own tools could have written them."""
    allowed = (*policy.guards.egress_allow, *agent.egress_allow)
    section = policy.guards.model_copy(update={"egress_allow": allowed})
    return Preferences(policy.model_copy(update={"guards": section}))


def own_preferences(paths: Paths, env: Mapping[str, str], **changes: object) -> Preferences:
    """The settings of a person's run. It exists to filter, so with no mode it uses the local model."""
    policy, notes = load_user_policy(paths)
    changes |= {} if policy.pii_filter.enabled else {"local": True}
    policy = policy.model_copy(update={"pii_filter": policy.pii_filter.model_copy(update=changes)})
    preferences = personalised(policy, env, Path.cwd(), ledgered=paths.applied_policy.exists())
    preferences.notes[:0] = notes
    return preferences


def personalised(policy: Policy, env: Mapping[str, str], cwd: Path, *, ledgered: bool) -> Preferences:
    agent_folder = env.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"
    agent_folder = re.sub(r"^~(?=/|$)", lambda _: env.get("HOME") or str(Path.home()), agent_folder)
    files = Files(Path(agent_folder, "pi-redact/settings.json"), cwd / ".pi/pi-redact/settings.json", policy)
    reader = _Reader(Preferences(policy, ledgered, files=files))
    _take_privacy(reader, env, cwd)
    reader.take(files.own, reader.load(files.own), _REDACT_KEYS, project=False)
    reader.take(files.project, reader.load(files.project), _REDACT_KEYS, project=True)
    return reader.result


def _take_privacy(reader: "_Reader", env: Mapping[str, str], cwd: Path) -> None:
    variables = {
        name: env[name].strip() for name in env if name.startswith("PI_PRIVACY_") and env[name].strip()
    }
    named = variables.pop("PI_PRIVACY_CONFIG", None)
    config = cwd / (named or "pi-privacy.config.json")
    settings = reader.load(config, required=bool(named))
    for name in variables:
        settings.pop(_VARIABLES.get(name, name), None)
    reader.take(config, settings, _PRIVACY_KEYS, project=not named)
    for name, value in sorted(variables.items()):
        reader.take(name, {_VARIABLES.get(name, name): value}, _PRIVACY_KEYS, project=False)


def faults_in(settings: Mapping[str, Any], base: Preferences, *, project: bool) -> list[str]:
    """What could not be honoured of the content of a pi-redact settings file."""
    assert base.files is not None
    reader = _Reader(Preferences(base.files.under, base.ledgered))
    if project:
        reader.take(base.files.own, reader.load(base.files.own), _REDACT_KEYS, project=False)
        reader.result.notes.clear()
    reader.take("settings.json", settings, _REDACT_KEYS, project=project)
    return reader.result.notes


class _Reader:
    def __init__(self, result: Preferences) -> None:
        self.result = result

    def load(self, path: Path, *, required: bool = False) -> dict[str, Any]:
        try:
            settings = read_settings(path)
        except (OSError, ValueError) as error:
            if required or not isinstance(error, FileNotFoundError | NotADirectoryError):
                self.result.notes.append(f"{path} is skipped: {getattr(error, 'strerror', error)}")
            return {}
        self.result.used.append(path)
        return settings

    def take(
        self, source: object, settings: Mapping[str, Any], keys: tuple[str, ...], *, project: bool
    ) -> None:
        # An exception or a disabled rule can name one of the same file's patterns.
        for key in sorted(settings, key=lambda key: key != "rules"):
            for place, value in _entries(key, settings[key]):
                try:
                    _admit(key, keys, project)
                    self._set(key, value, project)
                except _Refused as why:
                    self.result.notes.append(f"{source}: {place} is ignored: {why}")
                except ValidationError as error:
                    fault = error.errors()[0]["msg"].removeprefix("Value error, ")
                    self.result.notes.append(f"{source}: {place} is ignored: {fault[0].lower()}{fault[1:]}")

    def _set(self, key: str, value: Any, project: bool) -> None:
        result = self.result
        if key in _ALWAYS_ON:
            if not _BOOLEAN.validate_python(value):
                raise _Refused("agentctl always does this")
        elif key == "enforceOpenRouterZdr":
            result.enforce_zdr = _BOOLEAN.validate_python(value)
        elif key == "enabled":
            masking = _BOOLEAN.validate_python(value)
            self._permit(not masking, project)
            result.masking = masking
        else:
            changed = _with(result.policy, key, value)
            self._permit(_is_weaker(changed, result.policy), project)
            result.policy = changed

    def _permit(self, loosens: bool, project: bool) -> None:
        if loosens and project:
            raise _Refused("a project's file can only tighten")
        if loosens and not self.result.may_loosen:
            raise _Refused("it is weaker than the ledger, which does not set guards.allow_loosening")


def _admit(key: str, keys: tuple[str, ...], project: bool) -> None:
    if key in _CODE_ONLY:
        raise _Refused("only a program can set it, through the Python API")
    if key not in keys:
        raise _Refused("there is no such setting")
    if project and key in _NEVER_FROM_PROJECTS:
        raise _Refused("a project's file cannot set it")


def _entries(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each item of a list that adds to the ledger's, or else the whole value, with its name for a note."""
    if key in ("piiAllow", "badgeSinks") and isinstance(value, str):
        value = value.replace(",", " ").split()
    if key not in _FILTER_LISTS:
        yield key if key.isprintable() else ascii(key), value
        return
    for index, item in enumerate(value if isinstance(value, list) else [value]):
        name = item.get("id") if isinstance(item, dict) else None
        yield f"{key}[{index}]" + f" ({name})" * (isinstance(name, str) and name.isprintable()), item


def _with(policy: Policy, key: str, value: Any) -> Policy:
    if key in _GUARD_KEYS:
        value = value.strip().lower() if key.endswith("Policy") and isinstance(value, str) else value
        section = guards.Guards.model_validate({**dict(policy.guards), _GUARD_KEYS[key]: value})
        return policy.model_copy(update={"guards": section})
    rules = dict(policy.pii_filter)
    rules.update({"allow_defaults": value} if key == "piiAllowDefaults" else _extended(rules, key, value))
    changed = filtering.PiiFilter.model_validate(rules)
    if unknown := unknown_rules(changed):
        raise _Refused(unknown[0][1])
    return policy.model_copy(update={"pii_filter": changed})


def _extended(rules: Mapping[str, Any], key: str, item: Any) -> dict[str, list[Any]]:
    name = _FILTER_LISTS[key]
    kept = list(rules[name])
    if key == "rules" and isinstance(item, dict):
        if "label" in item:  # it could relabel a credential as something less
            raise _Refused("only the ledger can give a pattern a label")
        kept = [pattern for pattern in kept if pattern.id != item.get("id")]
    elif key == "exceptions" and isinstance(item, dict):
        item = {"rule" if part == "ruleId" else part: value for part, value in item.items()}
    return {name: [*kept, item]}


def _is_weaker(new: Policy, old: Policy) -> bool:
    # The guards use the rules even where no filter mode is set.
    before, after = (policy.pii_filter.model_copy(update={"local": True}) for policy in (old, new))
    return bool(guards.weakenings(old.guards, new.guards) or filtering.weakenings(before, after))
