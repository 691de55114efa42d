"""The forms of `/redact-custom`, one for each list in a settings file."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple

from agentctl.detect.rules.catalogue import RULES
from agentctl.runtimes.pi.screen import Page, Screen


class EntryForm(NamedTuple):
    """The dialogs that ask for one entry of a list."""

    screen: Screen
    problem: Sequence[str]
    """Why the last try was refused."""
    settings: Mapping[str, Any]

    async def field(self, title: str, text: str = "") -> str | None:
        return await self.screen.input("\n".join([*self.problem, title]), text)


async def _field_name(form: EntryForm, old: str | None) -> str | None:
    return await form.field("A field's name, such as OPENAI_KEY", old or "")


async def _pattern(form: EntryForm, old: Mapping[str, str] | None) -> dict[str, str] | None:
    old = old or {}
    name = await form.field("The rule's id", old.get("id", ""))
    pattern = name and await form.field(
        "Its pattern. A group (?<secret>…) masks only that part", old.get("pattern", "")
    )
    flags = await form.field("Its flags, if any: i, m, s", old.get("flags", "")) if pattern else None
    if not name or not pattern or flags is None:
        return None
    return {"id": f"custom.{name.removeprefix('custom.')}", "pattern": pattern} | (
        {"flags": flags} if flags else {}
    )


async def _exception(form: EntryForm, old: Mapping[str, str] | None) -> dict[str, str] | None:
    old = old or {}
    rules = [*(rule["id"] for rule in form.settings.get("rules", ())), *RULES]
    at = rules.index(old["ruleId"]) if old.get("ruleId") in rules else 0
    hint = "Type to search · Enter selects · Esc goes back"
    pressed = await form.screen.page(
        Page("For which rule?", form.problem, rules, hint, cursor=at, search=True)
    )
    value = pressed and await form.field("The exact value that stays visible", old.get("value", ""))
    return {"ruleId": rules[pressed.row], "value": value} if pressed and value else None


class SettingsList(NamedTuple):
    """One list in a settings file, and the form for its entries."""

    title: str
    key: str
    describe: Callable[[Any], str]
    ask: Callable[[EntryForm, Any], Awaitable[Any]]
    """Given the entry to edit, if any. None when the form is left."""


KINDS = (
    SettingsList("Sensitive field names", "sensitiveFields", str, _field_name),
    SettingsList(
        "Custom patterns", "rules", lambda r: f"{r['id']}  /{r['pattern']}/{r.get('flags', '')}", _pattern
    ),
    SettingsList(
        "Exceptions", "exceptions", lambda entry: f"{entry.get('ruleId')}  {entry['value']}", _exception
    ),
)
