"""RE2 for lists of words, written as `one|two words`. A space stands for any separator, or none."""

import re
from functools import cache

_ALTERNATIVE = re.compile(r"(?:\\.|\((?:[^()]|\([^()]*\))*\)|[^|])+")
_SEPARATOR = "[ _.-]?"


def anywhere(words: str) -> str:
    """One of the `words`, in any case, inside a longer word too."""
    return f"(?i:{words.replace(' ', _SEPARATOR)})"


@cache
def any_word(words: str, end: str = r"(?:\b|[_0-9])") -> str:
    """Only where a word begins, and before `end`. `_` parts words, as in field names."""
    alternatives = _ALTERNATIVE.findall(words.replace(" ", _SEPARATOR))
    # RE2 knows the edges of ASCII words only.
    bounded = [word for word in alternatives if word[0].isascii() and word[-1].isascii()]
    others = [word for word in alternatives if word not in bounded]
    whole = [rf"(?:\b|_)(?:{'|'.join(bounded)}){end}"] if bounded else []
    return f"(?i:{'|'.join(whole + others)})"
