"""The one table of field names: which hold credentials, which personal data, and which neither."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import cache, lru_cache

from agentctl.detect.word_patterns import any_word, anywhere


class Kind(Enum):
    """What a field's name says about its value."""

    PASSWORD = auto()
    KEY = auto()
    TOKEN = auto()
    """`token`, `STORAGE_KEY`: a secret only if the value looks generated."""
    PIN = auto()
    """A secret only if it has four digits or more, which a chip's pin has not."""
    AUTHORIZATION = auto()
    PERSON = auto()
    ROLE = auto()
    """`customer`, `author`: a person if the value looks like a whole name."""
    NAME = auto()
    """`name`, `given`: a person only in a record that is about one."""
    ACCOUNT = auto()
    """A login in a directory."""
    LOGIN = auto()
    """`username`: personal if it is made of a person's name."""
    ADDRESS = auto()
    BIRTH = auto()
    PHONE = auto()
    EMAIL = auto()
    NUMBER = auto()
    POSITION = auto()
    NEITHER = auto()


CREDENTIALS = frozenset({Kind.PASSWORD, Kind.KEY, Kind.TOKEN, Kind.PIN, Kind.AUTHORIZATION})

# In these lists a space stands for any separator, or none.
PASSWORDS = (
    "password|passwd|passphrase|passcode|passwort|kennwort|wachtwoord|contraseña|senha|mot[_ ]?de[_ ]?passe"
    "|contrasena|contrasenya|contrasinal|palavra-passe|has[łl]o|heslo|geslo|lozinka|jelszó|lösenord|passord"
    "|adgangskode|kodeord|lykilorð|salasana|parool|slaptažodis|[şŞs]ifre|pasahitza|cyfrinair|wagwoord|nenosiri"
    "|kata[_ ]?(?:sandi|laluan)|mật khẩu|пароль|лозинка|密[码碼]|パスワード|비밀번호"
)
PASSPORT = r"passports?|reisepass(?:nummer)?|passnummer|passeport|pass?aport[eo]|paspoort(?:nummer)?"
LICENCE = (
    r"driv(?:er'?s?|er’s|ing) licen[cs]e|führerschein(?:nummer)?|permis de conduire|patente|rijbewijs"
    r"|(?:carnet|permiso|licencia) de conducir|cnh"
)
ID_WORDS = (
    rf"{PASSPORT}|{LICENCE}|ssn|social security|national (?:id|insurance)|id(?:entity)? (?:card|number)"
    r"|(?:tax(?:payer)?|customer|patient|policy|insurance|employee|member(?:ship)?|student)"
    r" (?:number|no|nr|id)"
    r"|(?:account|application|case|claim|docket)s? \(?(?:nos?|numbers?)|aktenzeichen|personnummer"
    r"|bank account|medical record|mrn|sort code|iban|ahv|avs|cpf|dni|nie|nif|bsn|pesel|curp"
    r"|(?:konto|kunden|steuer|ausweis|personal|versicherten|sozialversicherungs|mitglieds)(?:nummer| nr)"
    r"|steuer id|personalausweis|(?:rekening|klant|burgerservice|polis)nummer|sécurité sociale|codice fiscale"
    r"|(?:numéro|número|numero) d[ei] (?:compte|client|cuenta|cliente|conto|conta)|seguridad social"
)
BIRTH_FIELDS = (
    r"dob|bday|birth(?:day| date)|date of birth|geburts(?:datum|tag)|date (?:de )?naissance|geboortedatum"
    r"|fecha (?:de )?nacimiento|data (?:d[ei] )?nasci(?:ta|mento)"
    r"|data urodzenia|дата рождения|生年月日|出生日期"
    r"|生日|생년월일"
)
_ROLES = (
    "customer|patient|employee|contact|holder|owner|author|assignee|reporter|reviewer|manager|recipient|sender"
    "|guest|passenger|student|member|tenant|applicant|candidate|beneficiary|buyer|person|spouse|physician"
    "|kunde|mitarbeiter|empfänger|cliente|klant|paciente"
)
_ENDINGS = {
    # A name is of the first kind that it ends in.
    Kind.EMAIL: (
        r"e? mail(?: addr(?:ess)?| adresse)?|courriel"
        r"|correo(?: electr[oó]nico)?|почта|邮箱|メール|이메일"
    ),
    Kind.BIRTH: rf"{BIRTH_FIELDS}|born(?: on| at)?|birth dt|geb datum",
    Kind.PERSON: (
        r"(?:first|last|given|family|middle|maiden|full|legal|sur|fore|nick|customer|contact|patient|employee"
        r"|holder|guest|passenger|student|recipient|beneficiary|billing|shipping|person) names?|[fl]name"
        r"|(?:card|account) holder|name on card|emergency contact|next of kin"
        r"|(?:vor|nach|familien|geburts)name"
        r"|kontoinhaber|ansprechpartner|pr[eé]nom|nom (?:de famille|complet)"
        r"|apellidos?|nombre completo|titular"
        r"|cognome|intestatario|sobrenome|apelido|nome completo|(?:voor|achter)naam|imi[eę]|nazwisko"
        r"|(?:för|efter)namn|(?:for|efter|etter)navn|(?:etu|suku)nimi|příjmení|soyad[ıi]?|фамилия|отчество|фио"
        r"|прізвище|姓名|氏名|收[货件]人|联系人|フリガナ|ふりがな|성명"
    ),
    Kind.ACCOUNT: r"upn|user principal name|s am account name|mail nickname",
    Kind.LOGIN: r"(?:user|account) name|login",
    Kind.ADDRESS: (
        r"address(?: line)?|street(?: name)?|addr|adresse|anschrift|stra(?:ß|ss)e|direcci[oó]n|domicilio"
        r"|indirizzo|morada|endere[cç]o|adres|straat|ulica|calle|\brue|адрес|地址|住所|주소"
    ),
    Kind.PHONE: (
        r"(?:tele|cell|mobile|home|work)? phones?|tel|mobile?|fax|msisdn|handy"
        r"|t[eé]l[eé](?:fon[oe]?|phone)|telefoon|celular|m[oó]vil|cellulare|contact (?:number|no)"
        r"|телефон|电话|手机号?|電話(?:番号)?|전화번호|연락처"
    ),
    Kind.NUMBER: rf"{ID_WORDS}|(?:credit|debit) card|(?:card|cc|licen[cs]e) (?:number|num|no)|身份证号?",
    Kind.POSITION: r"lat|latitude|lon|lng|longitude|geo|gps|coordinates",
}
_WHOLE_NAMES = {
    Kind.AUTHORIZATION: r"(?:proxy )?authorization|(?:set )?cookies?",
    Kind.ROLE: rf"(?:{_ROLES})(?: name)?|(?:assigned|bill|ship|sold) to",
    Kind.NAME: (
        r"(?:display |real |common )?name|nom|nombre|nome|naam|namn|navn|jméno|isim|имя|名前|이름"
        r"|client|user|given|family|first|last"
    ),
}
_NEITHER = (
    r"city|town|locality|country|state|region|province|canton|county|ort|stadt|wohnort|land|ville|pays|ciudad"
    r"|pa[ií]s|citt[aà]|cidade|(?:woon)?plaats|amount|balance|total|price|cost|revenue|qty|quantity|count|score"
    r"|betrag|saldo|preis|montant|importe|currency|status|plan|tier|role|type|category|sku|product|language"
    r"|locale|timezone|department|active|(?:created|updated|modified|joined|registered|signed up|sign up"
    r"|registration|subscription|order|ordered|invoice|due"
    r"|expires|expiry|issued|last login|last seen)(?: at| on| date| time)?"
    r"|(?:customer|member) since|date joined|timestamp"
    r"|stad|kaupunki|město|város|oraș|şehir|город|страна|сумма|статус|miasto|城市|国家|金额|状态|都市|도시"
    r"|company|organi[sz]ation|firma"
)
_QUALIFIERS = (
    r"\d{1,2}|prod|production|dev|staging|test|live|old|new|b64|base64|confirmation|hash|plain|raw|value"
    r"|number|nummer|num|no|nr|home|work|private|iso|utc"
)
QUALIFIER = rf"(?i:[ _-]?(?:{_QUALIFIERS}))?"
"""RE2 for what may follow a name without changing its kind."""

_SECRET_ENDINGS = (
    rf"(?i:{PASSWORDS}|secret|token|credentials?|pwd|key[_-]?(?:id|base|data)|[_.-]key"
    r"|(?:api|access|secret|private|auth|account|license|master)[ ]?key|api[_-]?keys|sess(?:ion)?id"
    r"|(?:\b|_)(?:pass|auth|pw|clave|mdp|parola)|_salt|dockerconfigjson"
    r"|requirepass|secret_?(?:string|binary)|securestring)"
    r"|[a-z](?:Key|Pass)|(?:GH|GITHUB|GITLAB|DEVOPS|EXT)_PAT"
)
_SECRET_QUALIFIER = (
    r"(?:_?\d{1,2}|(?i:_(?:prod|production|dev|staging|test|live|old|new|b64"
    r"|base64|confirmation|plain|raw)))?"
)
_SECRET_FIRST = r"(?:PASSWORD|SECRET|TOKEN|API_KEY)_[A-Z0-9_]+"
"""`API_KEY_MAPS` holds a key, and `SECRET_ID` only says which."""
_ABOUT_A_SECRET = re.compile(r"_(?:IDS?|ARN|NAME|ADDRESS|HASH|VERSION|CHARS|ALPHABET|RE|REGEX|PATTERN)$")
_PIN = r"(?:(?:\b|_)(?i:pin|puk)|[a-z]P(?:in|IN))(?i:[_ -]?(?:code|number))?"
_SECRET = re.compile(rf"(.*(?:{_SECRET_ENDINGS})){_SECRET_QUALIFIER}")
_PASSWORD = re.compile(
    rf"(?i:{PASSWORDS})$|(?i:\w[_.-]?pwd|(?:db|smtp|user|admin|mail|require)[_.-]?pass)$|_P(?:ASS|W)$|^[Pp]wd$"
)
_KEY = re.compile(
    r"(?:secret(?:string|binary)?|securestring"
    r"|(?:api|access|secret|private|auth|account|license|master|encryption|signing)key(?:id|base)?"
    r"|(?:api|access|auth|refresh|bearer|session|bot|private|secret|security)token)$"
)
_NOT_SECRET = re.compile(
    r"(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|resume|scroll|delta|marker"
    r"|forward|backward|starting|idempotency|cancellation|[be]os|pad|unk|sep|cls|mask|start|end|stop|per)token$"
    r"|(?:public|pub|publishable|primary|foreign|sort|partition|cache|idempotency|hash|range|row|object|s3"
    r"|project|issue|dedup|lookup|group|index|unique|host|gpg|site|translation|short|hot|kms)key(?:id)?$"
    r"|^oldpwd$|^keyid$|(?:existing|pull)secret$"
)
_PUBLIC = re.compile(
    r"(?i:cursor|hash|digest|checksum|etag|integrity|nonce)$|(?<!(?i:session_))(?:\bid|_id|(?<!ession)Id)$"
)
_ASSIGNED_TO = re.compile(r"""([\w-]+)["']? *([:=>| ]) *["']?$""")
_WORD_EDGE = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z]|[0-9])|[\W_]+")
_REMARK = re.compile(r"\s*[(\[].*")
_LONGEST_NAME = 80


def folded(name: str) -> str:
    """Names are compared by their letters and digits, ignoring case."""
    return "".join(filter(str.isalnum, name)).lower()


@cache
def _personal_names() -> list[tuple[Kind, re.Pattern[str]]]:
    ending = rf"(?: (?:{_QUALIFIERS}))*$"
    sources = [
        *((kind, rf"^(?:{names})$") for kind, names in _WHOLE_NAMES.items() if kind is Kind.AUTHORIZATION),
        (Kind.NEITHER, r"\b(?:last login|m(?:ax|in) l(?:at|on|ng|atitude|ongitude))$"),
        *((kind, rf"\b(?:{names}){ending}") for kind, names in _ENDINGS.items()),
        *((kind, rf"^(?:{names})(?: \d)?$") for kind, names in _WHOLE_NAMES.items()),
        (Kind.NEITHER, rf"\b(?:{_NEITHER})(?: name| code)?$"),
    ]
    return [(kind, re.compile(source.replace(" ", " ?"))) for kind, source in sources]


@lru_cache(maxsize=8192)
def kind_of(name: str) -> Kind | None:
    name = _REMARK.sub("", name[-_LONGEST_NAME:]).strip(" *:`\"'")
    if secret := _credential_kind(name):
        return secret
    words = _WORD_EDGE.sub(" ", name).strip().lower()
    return next((kind for kind, pattern in _personal_names() if pattern.search(words)), None)


def _credential_kind(name: str) -> Kind | None:
    found = _SECRET.fullmatch(name)
    if found is None:
        if re.search(rf"{_PIN}$", name):
            return Kind.PIN
        is_secret = re.search(rf"{_SECRET_FIRST}$", name) and not _ABOUT_A_SECRET.search(name)
        return Kind.TOKEN if is_secret else None
    if _NOT_SECRET.search(folded(found[1])):
        return None
    if _PASSWORD.search(found[1]) or name == "PWD":
        return Kind.PASSWORD
    return Kind.KEY if _KEY.search(folded(found[1])) else Kind.TOKEN


def is_sensitive(name: str) -> bool:
    """Whether a variable or field of this name may hold a credential."""
    return name != "PWD" and _SECRET.fullmatch(name) is not None and kind_of(name) in CREDENTIALS


def is_about_a_secret(name: str) -> bool:
    """Whether the name only begins with a secret's word, as `TOKEN_URL` and `API_KEY_MAPS` do."""
    return kind_of(name) is Kind.TOKEN and not _SECRET.fullmatch(name)


def _assigned_to(text: str, position: int) -> re.Match[str] | None:
    return _ASSIGNED_TO.search(text, max(0, position - 48), position)


def names_no_secret(text: str, position: int) -> bool:
    """Whether the value at `position` is given to a name such as `nextPageToken` or `checksum`."""
    named = _assigned_to(text, position)
    return named is not None and bool(_NOT_SECRET.search(folded(named[1])) or _PUBLIC.search(named[1]))


def kind_before(text: str, position: int) -> Kind | None:
    """The kind of the name to which the value at `position` is given."""
    named = _assigned_to(text, position)
    return kind_of(named[1]) if named and named[2] != " " else None


PERSONAL = anywhere("|".join(names for kind, names in _ENDINGS.items() if kind is not Kind.EMAIL)) + QUALIFIER
"""RE2 for how a name of personal data ends. An email address needs no name to be found."""
DOUBTFUL = any_word("|".join(_WHOLE_NAMES[kind] for kind in (Kind.ROLE, Kind.NAME)), end="")
HEADERS = anywhere(_WHOLE_NAMES[Kind.AUTHORIZATION])


class FieldNames:
    """The table, with an operator's own names for credentials."""

    def __init__(self, own: Iterable[str] = ()) -> None:
        self._own = frozenset(map(folded, own))
        spelled = [f"(?i:{'[_. -]*'.join(name)})" for name in sorted(self._own)]
        self.credentials = "|".join(
            [f"(?:{_SECRET_ENDINGS}){_SECRET_QUALIFIER}", _SECRET_FIRST, _PIN, *spelled]
        )
        """RE2 for how the name of a credential ends."""

    def kind_of(self, name: str) -> Kind | None:
        if self._own and not self._own.isdisjoint((folded(name), folded(name.rpartition(".")[2]))):
            return Kind.PASSWORD
        return kind_of(name)
