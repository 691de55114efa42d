"""A command's arguments, split into options and operands."""

from collections.abc import Container, Iterable
from typing import NamedTuple


class Argument(NamedTuple):
    """An option with its value, or an operand."""

    option: str
    """Empty for an operand."""
    value: str


def split(words: Iterable[str], with_value: Container[str]) -> list[Argument]:
    """Reads `-o V`, `-oV`, `-sSo V`, `--output V` and `--output=V` alike."""
    arguments = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            arguments += [Argument("", operand) for operand in rest]
        elif word in with_value:
            arguments.append(Argument(word, next(rest, "")))
        elif word.startswith("--"):
            option, _, value = word.partition("=")
            arguments.append(Argument(option, value))
        elif word.startswith("-") and word != "-":
            at = next((at for at in range(1, len(word)) if f"-{word[at]}" in with_value), 0)
            arguments.append(
                Argument(f"-{word[at]}", word[at + 1 :] or next(rest, "")) if at else Argument(word, "")
            )
        else:
            arguments.append(Argument("", word))
    return arguments


def operands(arguments: Iterable[Argument]) -> list[str]:
    return [value for option, value in arguments if not option]
