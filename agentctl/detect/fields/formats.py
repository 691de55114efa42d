"""Formats with field names of their own, which are given here in the words of the table of names."""

import re
from collections.abc import Iterator
from itertools import pairwise

from agentctl.detect.fields.assignments import BLOCK
from agentctl.detect.fields.names import CREDENTIALS, kind_of
from agentctl.detect.fields.records import Field, Form, trimmed

_PROPERTY = re.compile(
    r"\n(?:\w+\.)?([A-Za-z]++)(?:;(?:[^:\"\n]|\"[^\"\n]*+\")*)?: ?(?:tel:)?([^:\r\n][^\r\n]*+)"
)
_VCARD = {"FN": "full name", "N": "full name", "NICKNAME": "nickname", "TEL": "phone", "BDAY": "birthday"}
_LDIF = {
    "sn": "surname",
    "gn": "given name",
    "gecos": "full name",
    "cn": "name",
    "uid": "upn",
    "homePostalAddress": "address",
}
_COMMON_NAME = re.compile(
    r"""(?:;CN="?([^";:\r\n]++)|[cC][nN]=([^,=\r\n]++),(?i:(?:ou|cn)=(?:people|users|staff)))"""
)

_USER_ID = re.compile(r"uid=([\w.-]++),(?i:ou=(?:people|users|staff))")

_HL7_SEGMENT = re.compile(r"(?:PID|NK1|GT1|IN1|PV1)\|[^\r\n]*+")
_HL7 = {
    "PID": {"patient id": (2, 3, 4, 18, 19, 20), "full name": (5, 6, 9), "dob": (7,), "address": (11,),
            "phone": (13, 14)},
    "NK1": {"full name": (2, 30), "address": (4, 32), "phone": (5, 6, 31), "dob": (16,), "ssn": (37,)},
    "GT1": {"patient id": (2, 12), "full name": (3, 4), "address": (5,), "phone": (6, 7), "dob": (8,)},
    "IN1": {"full name": (16,), "dob": (18,), "address": (19,), "policy number": (36, 49)},
    "PV1": {"physician name": (7, 8, 9, 17), "patient id": (19,)},
}  # fmt: skip
_HL7_COMPONENTS = {
    "full name": (0, 1, 2),
    "physician name": (1, 2, 3),
    "address": (0, 1),
    "phone": (0, 6, 11),
}

_COOKIE_LINE = re.compile(r"\t(?:TRUE|FALSE)\t/[^\t\n]*+\t(?:TRUE|FALSE)\t\d++\t[^\t\n]++\t([^\s]++)")
_COOKIE_LIST = re.compile(r'"cookies": ?\[[^\[\]]*+')
_VALUE = re.compile(r'"[Vv]alue": ?"([^"\n]++)"')
_NAME = re.compile(r'"(?:[Nn]ame|[Kk]ey)": ?"([^"\n]++)"')
_FLAT_OBJECT = re.compile(r"\{[^{}]*+\}")
_RESOURCE = re.compile(r'"type": ?"(\w+)",\s*+"name"')
_SENSITIVE_ATTRIBUTE = re.compile(r'"type": ?"get_attr",\s*+"value": ?"(\w+)"')
_SENSITIVE_OUTPUT = re.compile(r'"value": ?"([^"\n]++)",\s*+"type": ?"string",\s*+"sensitive": ?true')
_ATTRIBUTE = re.compile(r'"type": ?"get_attr",\s*+"value"|"(\w+)": ?"([^"\n]++)"')

_MANIFEST = re.compile(r'\n---|- (?:apiVersion|kind):|(?:"kind": ?"\w+",\s*)?"apiVersion"')
_KIND_SECRET = r"""\bkind"?: ?["']?Secret\b"""
_SECRET_DATA = re.compile(
    r"(?m)^( *+)(?:data|stringData): *+(?:#.*+|\r?)((?:\n(?:\1 .*+| *+(?:#.*+|\r?$)))++)"
    r'|\b(?:data|stringData)"?: ?\{([^{}]*+)'
)
_DATUM = re.compile(rf"""(?m)^ *+#.*+|: *+(?:{BLOCK.pattern}|["']?([^\s"'|>{{][^\r\n"']*+))""")

_FORM_PART = re.compile(r'form-data; name="([^"\n]++)"\r?\n\r?\n([^\r\n]++)')
_KEY_DETAIL = re.compile(r"Key \(([^()\n]++)\)=\(([^()\n]++)\)")
_REDIS_PAIR = re.compile(r'(?<!\d)\d*[13579]\) "([\w:.-]++)"\r?\n *+\d++\) "(.*)"')

_SETS = r"\b(?:set(?: --?[a-zA-Z]+)+|setenv|setx) "
_VARIABLE = re.compile(
    r"(?!set -[a-zA-Z]*[eq] |set --(?:erase|query) )"
    rf"""{_SETS}(\w++) ++(?:"([^"\n]++)"|'([^'\n]++)'|([^\s"'(=-][^\s;`]*+)(?! [a-z]))"""
)


def _parts(text: str, start: int, end: int, separator: str) -> Iterator[tuple[int, int]]:
    for part in text[start:end].split(separator):
        yield trimmed(text, start, start + len(part))
        start += len(part) + 1


def _common_names(text: str) -> Iterator[Field]:
    """In iCalendar's attendees and in distinguished names."""
    for found in _COMMON_NAME.finditer(text):
        yield Field("person" if found[1] else "full name", *found.span(found.lastindex or 0), Form.CELL)


def _user_ids(text: str) -> Iterator[Field]:
    yield from (Field("upn", *found.span(1), Form.CELL) for found in _USER_ID.finditer(text))


def _directory_entries(text: str) -> Iterator[Field]:
    """vCard and LDIF."""
    lines = f"\n{text}"
    for found in _PROPERTY.finditer(lines):
        key, start, end = found[1], found.start(2) - 1, found.end(2) - 1
        if key == "ADR":  # a box, a flat and a street, before the town
            yield from (
                Field("address", *part, Form.CELL) for part in list(_parts(text, start, end, ";"))[:3]
            )
        elif name := _VCARD.get(key) or _LDIF.get(key):
            parts = list(_parts(text, start, end, "$" if name == "address" else ";"))
            yield from (Field(name, *part, Form.CELL) for part in parts[:3])


def _hl7(text: str) -> Iterator[Field]:
    for segment in _HL7_SEGMENT.finditer(text):
        values = list(_parts(text, *segment.span(), "|"))
        for name, positions in _HL7[segment[0][:3]].items():
            for value in (values[position] for position in positions if position < len(values)):
                for repeat in _parts(text, *value, "~"):
                    for index, part in enumerate(_parts(text, *repeat, "^")):
                        if index in _HL7_COMPONENTS.get(name, (0,)):
                            yield Field(name.replace("physician", "full"), *part, Form.CELL)


def _cookies(text: str) -> Iterator[Field]:
    """Netscape's cookie file, and the lists of HAR files and browser drivers."""
    yield from (Field("cookie", *found.span(1), Form.ENTRY) for found in _COOKIE_LINE.finditer(text))
    for cookies in _COOKIE_LIST.finditer(text):
        yield from (
            Field("cookie", *found.span(1), Form.ENTRY) for found in _VALUE.finditer(text, *cookies.span())
        )


def _entries(text: str) -> Iterator[Field]:
    """Objects in which the value does not directly follow its name, or whose other keys show a cookie."""
    for entry in _FLAT_OBJECT.finditer(text):
        name, value = (pattern.search(text, *entry.span()) for pattern in (_NAME, _VALUE))
        if name and value:
            yield Field("cookie" if '"httpOnly"' in entry[0] else name[1], *value.span(1), Form.ENTRY)


def _terraform(text: str) -> Iterator[Field]:
    """A state file says which attributes are sensitive."""
    yield from (Field("password", *found.span(1), Form.ENTRY) for found in _SENSITIVE_OUTPUT.finditer(text))
    resources = list(_RESOURCE.finditer(text))
    for resource, end in zip(
        resources, [*(found.start() for found in resources[1:]), len(text)], strict=False
    ):
        sensitive = set(_SENSITIVE_ATTRIBUTE.findall(text, resource.end(), end))
        sensitive |= {"result"} if resource[1] == "random_password" else set()
        for attribute in _ATTRIBUTE.finditer(text, resource.end(), end):
            if attribute[1] in sensitive:
                yield Field("password", *attribute.span(2), Form.ENTRY)


def _kubernetes(text: str) -> Iterator[Field]:
    """All of a Secret's data is secret, whatever its keys are called."""
    for start, end in pairwise([0, *(found.start() for found in _MANIFEST.finditer(text)), len(text)]):
        is_secret = re.search(_KIND_SECRET, text[start:end])
        for data in _SECRET_DATA.finditer(text, start, end) if is_secret else ():
            values = _DATUM.finditer(text, *data.span(data.lastindex or 0))
            yield from (Field("password", *v.span(v.lastindex), Form.ENTRY) for v in values if v.lastindex)


def _form_parts(text: str) -> Iterator[Field]:
    yield from (Field(part[1], *part.span(2), Form.ENTRY) for part in _FORM_PART.finditer(text))


def _violated_keys(text: str) -> Iterator[Field]:
    """PostgreSQL names a constraint's columns and values in its error."""
    for key in _KEY_DETAIL.finditer(text):
        values = _parts(text, *key.span(2), ",")
        yield from (Field(a, *b, Form.CELL) for a, b in zip(key[1].split(", "), values, strict=False))


def _redis(text: str) -> Iterator[Field]:
    """On a terminal it numbers a hash's names and values in turn. A list of keys has names only."""
    for pair in _REDIS_PAIR.finditer(text):
        kind = kind_of(pair[2]) if pair[2].islower() else None
        if kind is None or (kind in CREDENTIALS and pair[2].isalnum()):  # as `supersecret` is
            yield Field(pair[1], *pair.span(2), Form.ENTRY)


def _shell_variables(text: str) -> Iterator[Field]:
    """fish, csh and Windows set them with no `=`."""
    for found in _VARIABLE.finditer(text):
        yield Field(found[1], *found.span(found.lastindex or 0), Form.SETTING)


READERS = {
    _shell_variables: _SETS,
    _common_names: r";CN=|(?i),(?:ou|cn)=(?:people|users|staff)",
    _user_ids: r"uid=[\w.-]+,",
    _entries: r'"value": ?"[^"\n]*",\s*"(?:name|key)"|"[Tt]ype": ?"\w+",\s*"[Vv]alue": ?"|"httpOnly"',
    _directory_entries: r"(?m)^(?:dn:|sn:|BEGIN:VCARD|(?:FN|N|ADR|TEL)[:;]\S)",
    _hl7: r"(?:PID|NK1|GT1|IN1|PV1)\|",
    _cookies: r'\t(?:TRUE|FALSE)\t/|"cookies"',
    _terraform: r'"sensitive|"random_password"',
    _form_parts: "form-data; ",
    _violated_keys: r"\)=\(",
    _kubernetes: _KIND_SECRET,
    _redis: r'1\) "',
}
"""Each reader, with RE2 for what a text of its format holds."""
