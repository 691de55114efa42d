"""An answer to a guard's question that says who gave it."""

from typing import Self


class SignedChoice(str):
    """One of a question's options, from an audience that knows who chose it. Others return a plain `str`."""

    by: str

    def __new__(cls, option: str, by: str) -> Self:
        choice = super().__new__(cls, option)
        choice.by = by
        return choice
