"""Where a person's name starts and ends, once something has shown that one is there."""

import re

TITLES = (
    "Mr|Mrs|Ms|Mx|Miss|Dr|Prof|Professor|Sir|Dame|Rev|Herrn?|Frau|Mme|Mlle|Monsieur|Madame|Docteur|Sra?|Srta|Dra"
    "|Señora?|Doña|Senhora?|Dona|Sig|Sig\\.ra|Signora?|Dott|Dott\\.ssa|Avv|Dhr|Mevr|Meneer|Mevrouw|Pani|Bayan"
)
_PARTICLES = frozenset(
    ["van", "von", "der", "den", "de", "del", "della", "di", "da", "dos", "das", "do", "du", "la", "le", "ten", "ter", "te", "zu", "bin", "ibn", "al", "el", "ben", "'t", "y"]
)
# Capitalised by grammar or by role, in the languages of the models.
_NOT_NAMES = frozenset(
    ["i", "a", "an", "the", "this", "that", "these", "those", "my", "our", "your", "his", "her", "their", "its", "it", "he", "she", "we", "you", "they", "and", "but", "or", "if", "as", "at", "by", "for", "from", "in", "of", "on", "to", "with", "when", "while", "where", "what", "who", "why", "how", "then", "is", "was", "are", "has", "have", "had", "will", "can", "do", "did", "not", "no", "yes", "please", "thanks", "thank", "hi", "hello", "hey", "dear", "ok", "sorry", "ask", "call", "tell", "email", "mail", "send", "contact", "meet", "see", "add", "cc", "re", "fw", "rt", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "january", "february", "july", "september", "october", "november", "december", "team", "all", "everyone", "everybody", "folks", "there", "world", "user", "users", "admin", "customer", "client", "patient", "support", "sir", "madam", "name", "bot", "agent", "assistant", "claude", "unknown", "none", "null", "test", "example", "anonymous", "author", "owner", "inc", "ltd", "llc", "gmbh", "ag", "sa", "corp", "co", "president", "minister", "senator", "judge", "justice", "general", "director", "manager", "doctor", "street", "road", "avenue", "university", "foundation", "sie", "ihr", "ihre", "ich", "wir", "er", "es", "der", "die", "das", "ein", "eine", "und", "bitte", "hallo", "liebe", "lieber", "danke", "kunde", "kundin", "welt", "zusammen", "damen", "herren", "kollegen", "kollege", "kollegin", "je", "tu", "il", "elle", "nous", "vous", "les", "bonjour", "merci", "monde", "el", "los", "las", "hola", "gracias", "mundo", "ciao", "grazie", "caro", "cara", "olá", "beste", "het"]
)
_WORD = r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f]|[-'’](?![sS]\b)(?=[^\W\d_]))*+"
_NEXT = re.compile(rf"('t|{_WORD})(?![\w(@]|\.[a-z])(\.?)( ?)")
_PREVIOUS = re.compile(rf"(?<![\w.@/\\-])({_WORD})(\.?) ?$")
_TITLE = re.compile(TITLES, re.IGNORECASE)
_LONGEST = 6


def is_name_word(word: str) -> bool:
    return word[0].isupper() and word.lower() not in _NOT_NAMES and not _TITLE.fullmatch(word)


def is_particle(word: str) -> bool:
    return word.lower() in _PARTICLES


def name_end(text: str, start: int) -> int:
    """The end of the run of capitalised words, initials and particles at `start`; `start` if there is none."""
    end = position = start
    for _ in range(_LONGEST):
        if not (found := _NEXT.match(text, position)):
            break
        word, dot, space = found.groups()
        is_initial = len(word) == 1 and word.isupper() and bool(dot)
        if is_initial or is_name_word(word):
            end = found.end(1)
        elif not is_particle(word):
            break
        if not is_initial and (dot or not space):
            break
        position = found.end()
    return end


def name_start(text: str, end: int) -> int:
    """Likewise backwards, from the space or the word before `end`."""
    start = position = end
    for _ in range(_LONGEST):
        if not (found := _PREVIOUS.search(text, max(0, position - 32), position)):
            break
        word, dot = found.groups()
        if (len(word) == 1 and word.isupper()) if dot else is_name_word(word):
            start = found.start()
        elif dot or not is_particle(word):
            break
        position = found.start()
    return start
