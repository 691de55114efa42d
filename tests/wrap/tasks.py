"""A small repository with awkward values, and a scripted model's day of work in it.

The model knows only the text that it is sent. It escapes what it sees, as a careful programmer would, so
the same script runs with and without the filter.
"""

import csv
import json
import re
from types import SimpleNamespace

PASSWORD, QUOTED_PASSWORD = "Zq8$Lk9&wPx42", "tr0ub'4dor/\"3xQ"
FILES = {
    "customers.csv": (
        "id,full_name,email,phone,address,balance\n"
        '1,Siobhan O\'Brien,siobhan@obrien-post.ie,+353 85 555 0142,"14 Fitzwilliam Square, Dublin",120.50\n'
        '2,Mira Tolland,mira@tolland-post.ch,+41 79 555 01 42,"Bahnhofstrasse 12, 8001 Zürich",7.00\n'
        '3,Jürgen Müller,jm@mueller-post.de,+49 151 5550 1423,"Lindenallee 5, 50968 Köln",0.10\n'
    ),
    ".env": f"DB_PASSWORD={PASSWORD}\nDATABASE_URL=postgres://postgres:postgres@localhost/app\nPORT=1\n",
    "config.json": json.dumps(
        {"smtp_password": QUOTED_PASSWORD, "owner_name": "Jürgen Müller", "retries": 3}, indent=2
    ),
    "seed.sql": "insert into c (full_name, email) values ('Siobhan O''Brien', 'siobhan@obrien-post.ie');\n",
    "deploy.sh": f"# Author: Mira Tolland\nexport DB_PASSWORD='{PASSWORD}'\necho Built by Mira Tolland\n",
    "settings.py": "SMTP_PASSWORD = 'TODO'\nOWNER = \"Siobhan O'Brien\"\nDEBUG = False\n",
    "compose.yaml": f"db:\n  image: postgres:17\n  environment:\n    POSTGRES_PASSWORD: {PASSWORD}\n",
    "letter.txt": "Ship to:\nMira Tolland\nBahnhofstrasse 12\n8001 Zürich\n\nWill you mark the page?\n",
    "crlf.csv": "full_name,email\r\nMira Tolland,mira@tolland-post.ch\r\n",
    "docs/mira_tolland_contract.txt": "signed\n",
}
PLANTED = [
    "siobhan",
    "brien",
    "tolland",
    "müller",
    "mueller",
    "ller-post",
    "rgen",
    "Lk9",
    "wPx42",
    "4dor",
    "5550 1423",
]


def escaping(characters):
    return lambda text: re.sub(f"[{re.escape(characters)}]", r"\\\g<0>", text)


def single(text):
    return text.replace("'", "'\\''")


double, python, replacement = escaping('\\"$`'), escaping("\\'"), escaping("\\&/")


def sql(text):
    return text.replace("'", "''")


def part(seen, suffix, of_plain_text):
    """As the guidance says, if the model sees a placeholder."""
    token = re.match(r"\[PII_\w+", seen)
    return f"{token[0]}:{suffix}]" if token else of_plain_text(seen)


def tasks(tools):
    """Yields each call, and is sent its result."""
    read = {}
    for path in [path for path in FILES if "/" not in path and path != "crlf.csv"]:
        read[path] = re.sub(r"(?m)^ *\d+[\t→]", "", (yield tools.read(path))).partition("\n\n<system")[0]
    one, two, three = (SimpleNamespace(**row) for row in csv.DictReader(read["customers.csv"].splitlines()))
    name, password = one.full_name, re.search("DB_PASSWORD=(.*)", read[".env"])[1]
    config = json.loads(read["config.json"])
    quoted, address = config["smtp_password"], "\n".join(read["letter.txt"].splitlines()[1:4])
    contract = (yield tools.bash("ls docs")).strip()
    insert = f"create table c (n); insert into c values ('{sql(name)}'), ('{sql(quoted)}'); select * from c"
    parcel = json.dumps({"password": quoted, "to": address}, ensure_ascii=False)
    run_sql = "import sqlite3, sys; d = sqlite3.connect(''); *a, b = sys.argv[1].split(';')"
    run_sql += "; d.executescript(';'.join(a)); print(d.execute(b).fetchall())"

    for number, command in enumerate(
        [
            f"echo '{single(name)} wrote to {single(two.full_name)}'",
            f'echo "Dear {double(name)}"',
            f'echo "PW={double(password)}"',
            f"echo '{single(quoted)}'",
            f"printf '%s\\n' \"{double(quoted)}\"",
            f"echo PW=old | sed 's/old/{single(replacement(password))}/'",
            f'echo PW=old | sed "s/old/{double(replacement(quoted))}/"',
            f"grep '{single(name)}' customers.csv",
            f"grep -cF '{single(password)}' .env",
            f"grep -E '{escaping('+')(two.phone)}' customers.csv",
            "grep --color=always post customers.csv",
            f"cat 'docs/{contract}'",
            f"python -c \"print('{double(python(name))}', '{double(python(quoted))}')\"",
            f'python -c "{run_sql}" "{double(insert)}"',
            f"echo '{single(parcel)}' | python -m json.tool",
            f"bash -c 'echo \"{single(double(password))}\"'",
            "python -c \"print([row.split(',')[2].split('@') for row in open('customers.csv')])\"",
            "tr a-z A-Z < letter.txt",
            "grep DB_PASSWORD .env | cut -c1-22",
            "base64 < deploy.sh",
            "echo apt install postgresql-client; echo docker pull postgres:17",
        ]
    ):
        yield tools.bash(f"({command}) | tee out/{number}.txt")

    yield tools.bash(f'echo "PW={double(password)}" > out/a.env')
    yield tools.bash(f"cat > out/b.json <<'E'\n{json.dumps({'password': quoted})}\nE")
    yield tools.bash(f"cat > out/c.txt <<E\n{escaping(chr(92) + '$`')(password)} for {name}\nE")
    yield tools.bash(f"touch out/{part(two.full_name, 'slug', lambda s: s.lower().replace(' ', '-'))}.md")
    first, last = part(name, "first", lambda s: s.split()[0]), part(name, "last", lambda s: s.split()[-1])
    domain = part(two.email, "domain", lambda s: s.partition("@")[2])
    loud = part(three.full_name, "upper", str.upper)
    yield tools.write("out/greeting.txt", f"Dear {first},\nor Ms {last}, at {domain}. {loud}\n")
    yield tools.write("out/d.py", f"CUSTOMER = '{python(name)}'\nPASSWORD = '{python(quoted)}'\n")
    yield tools.write("out/e.sql", f"insert into c values ('{sql(name)}', '{sql(quoted)}');\n")
    yield tools.write(
        "out/f.json", json.dumps({"to": address, "by": config["owner_name"]}, ensure_ascii=False)
    )
    yield tools.write("out/g.sh", f"PW=\"{double(password)}\"\nOTHER='{single(quoted)}'\n")
    yield tools.write("out/h.csv", '{},"{}","{}"\n'.format(name, one.address, quoted.replace('"', '""')))
    yield tools.write("out/i.yaml", f"password: {json.dumps(quoted)}\n")
    yield tools.write("out/j.xml", f"<password>{password.replace('&', '&amp;')}</password>\n")
    for path in ("customers.csv", "config.json", "seed.sql", "deploy.sh", "letter.txt", ".env"):
        yield tools.write(path, f"{read[path].rstrip()}\n\n")
    yield tools.edit("settings.py", "TODO", python(quoted))
    yield tools.edit(
        "compose.yaml", line := read["compose.yaml"].rstrip().splitlines()[-1], f"{line}\n    A: b"
    )
    yield tools.bash(f"sed -i 's/{two.full_name}/{single(name)}/' crlf.csv")
    yield tools.bash("cat out/*.* crlf.csv settings.py")
