"""The templates of env files and units, and the quoting that keeps a value plain text in them."""

from pathlib import Path

import jinja2

from agentctl.base import envfile


def _literal(value: object) -> str:
    """For a setting that takes the rest of its line, and expands only specifiers."""
    return str(value).replace("%", "%%")


def _word(value: object) -> str:
    """For a setting that splits its line into quoted words."""
    return '"' + _literal(value).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _argument(value: object) -> str:
    """For a command line, which expands variables too."""
    return _word(value).replace("$", "$$")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader([Path(__file__).with_name(name) for name in ("templates", "units")]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(literal=_literal, word=_word, argument=_argument, env_value=envfile.quote)


def fill(template: str, **values: object) -> bytes:
    return _TEMPLATES.get_template(f"{template}.j2").render(values).encode()
