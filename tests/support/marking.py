"""Detection cases are written as text with ⟦brackets⟧ around what must be hidden."""

import random
import string
from pathlib import Path

ALNUM = string.ascii_letters + string.digits


def drawn(length, alphabet=ALNUM):
    """Key-shaped text, made at run time so that none is committed. The same arguments give the same text."""
    return "".join(random.Random(f"{length}{alphabet}").choices(alphabet, k=length))


def plain(case):
    return case.replace("⟦", "").replace("⟧", "")


def marked(text, spans):
    for span in reversed(spans):
        text = f"{text[: span.start]}⟦{text[span.start : span.end]}⟧{text[span.end :]}"
    return text


def cases(beside, name):
    """One case a line. `⏎` is a line break, `§` a drawn key, and a line that starts with `##` a comment."""
    lines = (Path(beside).parent / name).read_text().splitlines()
    return [line.replace("⏎", "\n").replace("§", drawn(28)) for line in lines if line and line[:2] != "##"]
