"""Made-up terminals, editors, tables and forms. `«…»` marks each planted value."""

import html
import random
import re
import string
from typing import NamedTuple

from stdnum import iban, luhn

KINDS = ("terminal", "editor", "table", "form")
PLANTED = re.compile("«(.*?)»")
_FIRST = "Mira Oren Talia Jonas Priya Mateo Ingrid Kwame Lucia Henrik Amara Felix Noor Dmitri Chloe Ravi"
_LAST = "Tolland Vask Okafor Lindqvist Marchetti Novak Haddad Brandt Castillo Ferreira Whitlock Iyer Dunmore"
_STREETS = ("Maple Street", "Harbour Road", "Linden Avenue", "Orchard Lane", "Foundry Street")
_TERMINAL = (
    "$ git status --short",
    " M src/billing/invoice.py",
    "$ npm run build",
    "webpack 5.91 compiled successfully in {n} ms",
    "TypeError: Cannot read properties of undefined (reading 'map')",
    "    at renderList (src/components/List.tsx:{n}:17)",
    "GET /api/orders?page={n} 200 OK",
    "tests/test_queue.py::test_retry_after_timeout PASSED",
    "warning: unused variable `buffer` in worker {n}",
    "Successfully installed requests-2.32.3 urllib3-2.2.1",
    "",
)
_TERMINAL_PLANTED = (
    "Author: {name} <{email}>",
    "INFO mailer: sent the receipt to {email}",
    "WARN auth: failed login for {email} from {ip}",
    "$ export GITHUB_TOKEN={github}",
    "$ curl -s https://api.github.com/user/repos --fail -H 'Authorization: Bearer {github}'",
    "aws_access_key_id = {aws}",
    "ERROR payments: the card {card} was declined, and the customer will be called on {phone}",
)
_CODE = (
    "def total(items, tax_rate=0.2):",
    "    return sum(item.price for item in items) * (1 + tax_rate)",
    "import logging",
    "class OrderQueue:",
    "    for attempt in range({n}):",
    "        logger.warning('retrying %s', job.kind)",
    "    # The cache is cleared after each batch.",
    "    raise ValueError('the basket is empty')",
    "",
)
_CODE_PLANTED = (
    'SUPPORT_EMAIL = "{email}"',
    'STRIPE_KEY = "{stripe}"',
    '    customer = Customer(name="{name}", phone="{phone}")',
    "    # Ask {name} before changing this.",
    '    assert refund.iban == "{iban}"',
    'DB_PASSWORD = "{password}"',
)
_FIELDS = {
    "Name": "{name}",
    "Email": "{email}",
    "Phone": "{phone}",
    "Address": "{address}",
    "IBAN": "{iban}",
    "Card number": "{card}",
    "Date of birth": "{born}",
}
_PLAIN_FIELDS = {
    "Plan": ("Team", "Starter", "Enterprise"),
    "Status": ("active", "pending review", "overdue"),
    "Seats": ("3", "12", "40"),
    "Billing": ("monthly", "yearly"),
}
_MENU = ("Dashboard", "Customers", "Invoices", "Reports", "Settings")


class Page(NamedTuple):
    """A made-up screen, and how it is to be captured."""

    name: str
    html: str
    text: str
    """The same content as plain text, with its marks."""
    scale: int
    jpeg: bool


class _Values(dict):
    def __init__(self, rng):
        def some(alphabet, count):
            return "".join(rng.choices(alphabet, k=count))

        first, last = rng.choice(_FIRST.split()), rng.choice(_LAST.split())
        card, account, mixed = "4" + some(string.digits, 14), some(string.digits, 18), string.ascii_letters
        values = {
            "name": f"{first} {last}",
            "email": f"{first}.{last}{rng.randrange(99)}@{rng.choice(['gmail.com', 'posteo.de'])}".lower(),
            "phone": f"+1 415 {rng.randrange(230, 890)} {some(string.digits, 4)}",
            "address": f"{rng.randrange(2, 400)} {rng.choice(_STREETS)}",
            "card": " ".join(re.findall("....", card + luhn.calc_check_digit(card))),
            "iban": f"DE{iban.calc_check_digits('DE00' + account)}{account}",
            "born": f"{rng.randrange(1950, 2004)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}",
            "ip": f"84.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(1, 255)}",
            "github": "ghp_" + some(mixed + string.digits, 36),
            "stripe": "sk_live_" + some(mixed + string.digits, 24),
            "aws": "AKIA" + some(string.ascii_uppercase + "234567", 16),
            "password": some(mixed + string.digits, 12),
        }
        super().__init__({key: f"«{value}»" for key, value in values.items()}, n=rng.randrange(10, 900))


def _markup(text):
    return PLANTED.sub(r"<span class=planted>\1</span>", html.escape(text))


def _lines(rng, plain, planted, count):
    return [
        rng.choice(planted if rng.random() < 0.25 else plain).format_map(_Values(rng)) for _ in range(count)
    ]


def _terminal(rng, size):
    lines = _lines(rng, _TERMINAL, _TERMINAL_PLANTED, min(30, 560 // size))
    style = f"width:{rng.choice([64, 80, 96])}ch;white-space:break-spaces;word-break:break-all"
    shown = (
        f"<div style='color:{rng.choice(['', '', '#2a9d4a', '#d8703a'])}'>{_markup(x)} </div>" for x in lines
    )
    return f"<div class='pane code' style='{style}'>{''.join(shown)}</div>", "\n".join(lines)


def _editor(rng, size):
    lines = _lines(rng, _CODE, _CODE_PLANTED, min(32, 600 // size))
    coloured = (re.sub(r"\b(def|class(?= )|return|for|import)\b", r"<i>\1</i>", _markup(x)) for x in lines)
    shown = "\n".join(f"<span style='opacity:.55'>{n:3}</span>   {x}" for n, x in enumerate(coloured, 1))
    return f"<div class='pane code' style='white-space:pre;flex:1'>{shown}</div>", "\n".join(lines)


def _record(rng, headings):
    values = _Values(rng)
    return [_FIELDS[h].format_map(values) if h in _FIELDS else rng.choice(_PLAIN_FIELDS[h]) for h in headings]


def _table(rng, size):
    headings = rng.sample(list(_FIELDS), 3 if size < 18 else 2) + rng.sample(list(_PLAIN_FIELDS), 2)
    rng.shuffle(headings)
    rows = [headings, *(_record(rng, headings) for _ in range(rng.randrange(5, 12)))]
    shown = "".join(f"<tr>{''.join(f'<td>{_markup(cell)}</td>' for cell in row)}</tr>" for row in rows)
    return f"<div class=pane><table>{shown}</table></div>", "\n".join(map("\t".join, rows))


def _form(rng, size):
    headings = rng.sample(list(_FIELDS), 5) + rng.sample(list(_PLAIN_FIELDS), 2)
    fields = list(zip(headings, _record(rng, headings), strict=True))
    label = rng.choice(["display:block", "display:inline-block;width:9em"])
    shown = "".join(f"<p><label style='{label}'>{h}</label><b>{_markup(v)}</b></p>" for h, v in fields)
    text = "\n".join(f"{heading}: {value}" for heading, value in fields)
    return f"<div class=pane><h3>Edit the account</h3>{shown}<u>Save changes</u></div>", text


def page(number):
    rng, kind = random.Random(number), KINDS[number % 4]
    size, dark, scale, jpeg = rng.randint(11, 24), rng.random() < 0.5, rng.choice([1, 2]), rng.random() < 0.5
    body, text = dict(zip(KINDS, (_terminal, _editor, _table, _form), strict=True))[kind](rng, size)
    ink, paper, pane = ("#d4d4d4", "#333338", "#1e1e1e") if dark else ("#24292f", "#e4e7eb", "#fff")
    menu = "" if kind == "terminal" else f"<nav>{''.join(f'<p>{item}</p>' for item in _MENU)}</nav>"
    style = f"""
        body {{ display: flex; align-items: start; gap: 24px; margin: 16px; color: {ink}; background: {paper};
                font: {size}px '{rng.choice(["DejaVu Sans", "Liberation Sans", "Liberation Serif"])}' }}
        .pane {{ background: {pane}; padding: 8px }}
        .code {{ font-family: '{rng.choice(["DejaVu Sans Mono", "Liberation Mono"])}';
                 line-height: {rng.choice([1.2, 1.3, 1.4])} }}
        i {{ color: #a45fd0; font-style: normal }}
        table {{ border-collapse: collapse; white-space: nowrap }}
        tr:first-child {{ font-weight: bold }}
        td {{ padding: .4em .9em; border: solid #8886; border-width: {rng.choice(["1px", "0 0 1px"])} }}
        b {{ display: inline-block; width: 22em; padding: .3em; border: 1px solid #888; font-weight: normal }}
    """
    name = f"{number}-{kind}-{size}px-{'dark' if dark else 'light'}-{scale}x"
    return Page(name, f"<meta charset=utf-8><style>{style}</style>{menu}{body}", text, scale, jpeg)
