"""What is known about programs: which reach the network, and what their options mean."""

from typing import Literal, NamedTuple


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


class NetworkClient(NamedTuple):
    """A program whose job is to talk to the addresses that it is given."""

    operands: Literal["all", "first", "paths", "remotes", "urls"]
    """Which operands are addresses. With `paths` (`host:path`), `remotes` (`name:path`, where the
    program's own settings give the name a host) and `urls`, none means this machine."""
    valued: frozenset[str] = frozenset()
    """Options that take a value, other than those below."""
    addressing: frozenset[str] = frozenset()
    """Options whose value is a further address, such as a proxy."""
    rerouting: frozenset[str] = frozenset()
    """Options after which the destination cannot be told."""
    private: frozenset[str] = frozenset()
    """Options whose value stays here: a key to log in with, a file to save to."""
    variables: frozenset[str] = frozenset()
    """Variables that name its host."""
    uploading: frozenset[str] | None = None
    """Options that send a file, as `@file` does. None: the program may send any file that it names."""

    @property
    def with_value(self) -> frozenset[str]:
        return self.valued | self.addressing | self.rerouting | self.private | (self.uploading or set())


_CURL = NetworkClient(
    "all",
    valued=_set("""-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form
        --form-string -H --header -X --request -u --user -A --user-agent -e --referer -m --max-time
        --connect-timeout --retry --retry-delay --retry-max-time -w --write-out -r --range -C --continue-at
        --limit-rate --max-redirs --max-filesize --oauth2-bearer --url-query --proto --noproxy -z -y -Y
        --mail-from --mail-rcpt --aws-sigv4 -U --proxy-user --interface --variable"""),
    addressing=_set("--url -x --proxy --preproxy --socks4 --socks5 --socks5-hostname --doh-url"),
    rerouting=_set("-K --config --resolve --connect-to --expand-url"),
    private=_set("""-o --output --output-dir -D --dump-header -c --cookie-jar --cacert --capath -E --cert
        --key --netrc-file --unix-socket --stderr"""),
    uploading=_set("-T --upload-file -b --cookie"),
)
_WGET = NetworkClient(
    "all",
    valued=_set("""--post-data --body-data --header --method -U --user-agent -T --timeout -t --tries --user
        --password --referer -l -A -R -w"""),
    rerouting=_set("-i --input-file -e --execute --config"),
    private=_set(
        "-O --output-document -o -P --directory-prefix --ca-certificate --certificate --private-key"
    ),
    uploading=_set("--post-file --body-file"),
)
_HTTPIE = NetworkClient(
    "first",
    valued=_set("-a --auth -A --auth-type -p --print --timeout --raw"),
    rerouting=_set("--proxy"),
    private=_set("-o --output --cert --cert-key --verify"),
    uploading=frozenset(),
)
_SSH = NetworkClient(
    "first",
    valued=_set("-p -l -b -c -D -E -e -m -O -S -w -L -R"),
    addressing=_set("-J -W"),
    rerouting=_set("-F"),
    private=_set("-i -o"),
    uploading=frozenset(),
)
_COPY = NetworkClient("paths", _set("-P -l -c"), _set("-J"), _set("-F -S"), private=_set("-i -o"))
_RSYNC = NetworkClient("paths", private=_set("-e --rsh --exclude --exclude-from -f --filter --password-file"))
_NETCAT = NetworkClient("first", _set("-w -p -s -i -q -X -e -c"), addressing=_set("-x --proxy"))
_LOOKUP = NetworkClient(
    "all", _set("-t -c -p -w -W -i -s -m"), _set("-q -x -h"), _set("-f"), uploading=frozenset()
)
_DATABASE = NetworkClient(
    "urls", addressing=_set("-h --host"), private=_set("--ssl-key --ssl-ca --cacert --key")
)
_POSTGRES = _DATABASE._replace(variables=_set("PGHOST PGHOSTADDR PGSERVICE"))
_MYSQL = _DATABASE._replace(variables=_set("MYSQL_HOST MARIADB_HOST"))

CLIENTS: dict[str, NetworkClient] = {
    "curl": _CURL,
    "wget": _WGET,
    "rsync": _RSYNC,
    "rclone": _RSYNC._replace(operands="remotes"),
    "scp": _COPY,
    "sftp": _COPY._replace(operands="first"),
    **dict.fromkeys(_set("http https xh xhs"), _HTTPIE),
    **dict.fromkeys(_set("ssh mosh autossh"), _SSH),
    **dict.fromkeys(_set("nc ncat netcat telnet ftp lftp tftp websocat wscat"), _NETCAT),
    **dict.fromkeys(
        _set("dig nslookup host drill delv kdig whois ping ping6 traceroute tracepath mtr"), _LOOKUP
    ),
    **dict.fromkeys(_set("aria2c lynx w3m elinks nmap"), _LOOKUP),
    **dict.fromkeys(_set("psql pgcli pg_dump pg_dumpall pg_restore pgbench createdb createuser"), _POSTGRES),
    **dict.fromkeys(_set("mysql mycli mariadb mysqldump mysqlimport mysqladmin"), _MYSQL),
    **dict.fromkeys(
        _set("mongosh mongo mongoimport mongorestore redis-cli valkey-cli clickhouse-client mosquitto_pub"),
        _DATABASE,
    ),
}

SERVICES = _set("""gh glab aws gcloud gsutil bq az kubectl helm oc s3cmd mc doctl flyctl heroku vercel
    wrangler firebase twine mail mailx sendmail msmtp mutt swaks ngrok cloudflared croc wormhole pastebinit
    netlify gist grpcurl smbclient azcopy s5cmd hf huggingface-cli fly railway ffsend""")
"""Clients of a service that their own configuration names."""

_NPM = (_set("install i ci add update view info search"), _set("publish"))
_PIP = (_set("install download index pip add sync lock"), _set("publish"))
_DOCKER = (_set("pull search"), _set("push login"))
_SYSTEM = (_set("install update upgrade add search"), frozenset[str]())
VERBS: dict[str, tuple[frozenset[str], frozenset[str]]] = {
    "git": (_set("clone fetch pull ls-remote"), _set("push send-email send-pack")),
    "go": (_set("get install"), frozenset()),
    "cargo": (_set("install add search"), _set("publish")),
    "gem": (_set("install"), _set("push")),
    **dict.fromkeys(_set("npm pnpm yarn bun"), _NPM),
    **dict.fromkeys(_set("pip pipx uv poetry"), _PIP),
    **dict.fromkeys(_set("docker podman"), _DOCKER),
    **dict.fromkeys(_set("apt apt-get dnf yum apk brew conda mamba micromamba"), _SYSTEM),
}
"""Each program's verbs that only fetch, and those that upload."""

GIT_VALUED = _set("-C -c --git-dir --work-tree")
GIT_LOCAL = _set("add commit tag log show diff grep blame status stash checkout switch branch merge notes")
GIT_NAMING = _set("rm check-ignore status ls-files")

PRIVATE = _set("""-C --kubeconfig --env-file --envfile --key-file --exclude --userconfig --config-file
    --ca-bundle --ca-file --cacert -CAfile --certificate-authority --client-certificate --client-key
    --ssh-key-file""")
"""Options whose value stays on this machine, for programs that have no entry of their own."""

TEXTUAL = {
    "git": _set("-m --message -c --grep"),
    "gh": _set("-q --jq -t --title -b --body --notes"),
    "zip": _set("-x"),
    **dict.fromkeys(_set("aws az"), _set("--query")),
}
"""Options whose value may be sent, but is never a file to read."""

CLIENT_SETTINGS = _set("""KUBECONFIG GIT_SSH_COMMAND GIT_SSL_CAINFO GOOGLE_APPLICATION_CREDENTIALS
    AWS_SHARED_CREDENTIALS_FILE AWS_CA_BUNDLE SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE
    NODE_EXTRA_CA_CERTS PGPASSFILE PGSSLROOTCERT PGSSLCERT PGSSLKEY""")
"""Variables that name a file for a client to log in with, or to check its server by."""

NAME_OPTIONS = _set("-u --user --name --network --net --pid --ipc")
"""The word after one of these is a name, even where a program has the same: `--network host`."""

SHELLS = _set("sh bash dash zsh ksh ash fish")
INTERPRETERS = _set("python pypy node nodejs deno tsx ts-node ruby perl php lua Rscript pwsh awk gawk mawk")
LINE_RUNNERS = _set("su runuser sg watch tmux screen script flock trap alias parallel env nix-shell npx")
"""Programs that take a whole shell line as one argument."""

NAMING = _set("""# echo printf ls test stat touch chmod chown rm mkdir rmdir cd pushd which type man ssh-add
    ssh-keygen basename dirname realpath unset""")
"""Programs that do not read the files they name."""

VIEWERS = _set("grep egrep head tail cut wc jq tr cat column base64")
"""Programs that can only print what is piped into them."""

PRINTERS = VIEWERS | _set("rg ag echo printf test ls diff stat")
"""Programs whose only effect is their output."""

LOCAL = NAMING | _set("""for export declare local readonly typeset read : true false cat tac head tail
    less grep egrep rg ag sed tr cut sort uniq wc tee diff cmp jq yq base64 xxd od cp mv ln tar zip gzip""")
"""Programs that run no other and open no connection, so that a URL among their arguments is only text."""
