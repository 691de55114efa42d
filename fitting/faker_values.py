"""Prints JSON: invented values for each language that is named, or with `--names` the names of all.

It runs in Faker's own environment.
"""

import json
import sys
from datetime import date

from faker import Faker
from faker.config import AVAILABLE_LOCALES

LOCALES = {
    "en": "en_US en_GB en_IN en_IE en_NG en_US de_DE es_MX fr_FR pl_PL tr_TR sv_SE cs_CZ fi_FI it_IT id_ID",
    "pt": "pt_BR pt_PT",
    "sv": "sv_SE",
    "el": "el_GR",
    "zh": "zh_CN",
    "ja": "ja_JP",
    "ko": "ko_KR",
    "ar": "ar_SA",
    "hi": "hi_IN",
}
COUNT = 1600
_DEPRECATED = {"fr_QC"}


def values(fake, language):
    first, last = fake.first_name(), fake.last_name()
    day = fake.date_between_dates(*map(date.fromisoformat, ("1950-01-01", "2025-01-01")))
    return {
        "first": first,
        "last": last,
        "name": last + first if language in ("zh", "ja", "ko") else f"{first} {last}",
        "street": " ".join(fake.street_address().split()),
        "town": fake.city(),
        "country": fake.country(),
        "language": fake.language_name(),
        "company": f"{fake.word().title()} {fake.company_suffix()}",
        "date": day.strftime(fake.random_element(("%d.%m.%Y", "%m/%d/%Y", "%Y-%m-%d", "%d %B %Y"))),
        "phone": fake.phone_number(),
        "email": fake.free_email(),
        "url": fake.url(),
        "account": fake.random_element((fake.iban, fake.bban, fake.passport_number))(),
        "secret": fake.password(fake.random_int(8, 24), special_chars=fake.boolean()),
    }


def names():
    fakes = [Faker(locale, use_weighting=False) for locale in sorted({*AVAILABLE_LOCALES} - _DEPRECATED)]
    return sorted({draw() for fake in fakes for draw in (fake.first_name, fake.last_name) * 4000})


def by_language(languages):
    found = {}
    for language in languages:
        fakes = [Faker(each) for each in LOCALES.get(language, f"{language}_{language.upper()}").split()]
        count = COUNT if language == "en" else COUNT // 8
        found[language] = [values(fakes[n % len(fakes)], language) for n in range(count)]
    return found


if __name__ == "__main__":
    Faker.seed(0)
    json.dump(names() if sys.argv[1:] == ["--names"] else by_language(sys.argv[1:]), sys.stdout)
