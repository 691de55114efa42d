"""Words that are names or passwords in one place, and plain words in most others."""

from agentctl.detect.vocabulary import JARGON, ORDINARY, PARTICLES, TOOLS, TOOLS_OR_PEOPLE, common_words

_NAMES = """
    abbey abbot ace alpha amber angel april archer art ash august austin autumn back bacon baker ball banks
    banner bar barber baron barrel base basil bass bay beach beam bean bear bell berry best bill bird bishop
    black blade blank bliss block bloom blue bob bold bolt bond bone book boot booth born bower box branch
    brand brewer brick bridge bridges bright brook brooks brown buck bud bull burn burns bush butcher butler
    button byte cable cage call camp candy cannon card carpenter carrier carter case cash castle chain chance
    chang chapel charity chase check cherry child chip christian church city clay cliff close cloud cobb cole
    collier constant cook cooper copper core cotton court crane cross crystal curry daisy dale dash date dawn
    day days dean del dell diamond dick don dot dove down downs drake drew driver duke dust earl early east
    eden edge else english eve faith fall farmer fast fern field fields fine finch fish fisher flint flood
    flower flowers ford forest fort foster fox france frank free french frost fry fuller gale garden gates
    gay gene georgia german gill ginger glass glen gold golden good grace graham grand grant graves gray
    green grey ground grove guard guest guy hall hammer hand hardy harmony harper hart hash hawk hay hazel
    head heap heath held hero high hill hills holder holland holly home honey hood hook hope horn house hull
    hunt hunter iris iron ivy jack jade james jay jean jet jewel job jordan joy june just keen key keys kind
    king kit kitchen knight lake lamb lance land lane large last law lee lily line link list little lock
    london long lord love low lucky mac main major man manning march marine mark marks marsh marshall mason
    master masters mat max may mead mercy merry miles mill miller mills min mini mint miner money moon more
    morning moss nest new nice night noble north oak ocean olive page pain palm palmer paris park parker
    parks pass pat path payne peace peak pearl penny pepper person pike pilot pine pink pip pipe piper plant
    plum pool pope port porter post potter power powers pratt price pride priest prince prior queen quick
    rain ram rand random range ray reader reading real red reed rice rich rider ring river rivers rob robin
    rock rod root rose row royal rush sage sale sales salt sand sands sandy saint savage seal self sharp
    shell shepherd shields short silver simple singer sky small smart smith snow son song south sparks speed
    spring springs stack stamp star stark start state steel step sterling still stock stone store storm
    story strange strong sue sugar summer summers sun sunny sweet tab tag tailor tanner temple thorn tiger
    till tower town tree true tucker turner urban vale van victor victory violet wade wait walker wall ward
    warden water waters watt watts way weaver web weeks well wells west whale wheeler white wild will
    williams wills win wing winter winters wise wolf wood woods word work wren wright yard york young
    bauer berg braun ernst fuchs gross jung kaiser klein koch kurz lang mann neu sommer stein schwarz vogel
    weiss blanc bon grand petit pierre roi blanco campo cruz flores luz mar paz rey sol
"""
_PASSWORDS = """
    access administrator app application change changeit changeme company credentials dbpass default demo dev
    develop development dummy elastic elasticsearch fake hidden internal invalid letmein local localhost login
    manager me minio minioadmin mock mongodb mssql my mypass mypassword mysecret mysql neo oracle passphrase
    passwd password placeholder postgresql private prod production public pw pwd rabbit rabbitmq redacted
    replace sample secret secure security super superuser system temp temporary testing tester testpass
    username value welcome wrong api auth db jwt
"""
_MAIL_HOSTS = """
    gmail.com googlemail.com outlook.com hotmail.com live.com yahoo.com icloud.com me.com aol.com proton.me
    protonmail.com gmx.de gmx.net gmx.ch web.de bluewin.ch orange.fr qq.com yandex.ru fastmail.com
    github.com google.com
"""

_EVERYDAY = frozenset((_NAMES + _PASSWORDS + _MAIL_HOSTS).split()).union(
    JARGON, ORDINARY, PARTICLES, TOOLS, TOOLS_OR_PEOPLE
)


def is_everyday(word: str) -> bool:
    """`Password` and `PASSWORD` are, and `pAsswOrd` is not."""
    lower = word.lower()
    return (lower in _EVERYDAY or lower in common_words()) and (
        word.isupper() or word[1:] == word[1:].lower()
    )
