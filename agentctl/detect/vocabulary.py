"""Word lists that tell names from their look-alikes. All are in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PARTICLES = _words(
    "van von der den de del della di da dos das do du la le ten ter te zu bin ibn al el ben 't"
)

ORDINARY = _words(
    """
    i a an the this that these those my our your his her their its it he she we you they and but or if as at
    by for from in of on to with when while where what who why how then is was are have has had did not no yes
    please thanks thank hi hello hey dear ok okay sorry ask call tell email mail send write contact meet see
    cc re fw rt add fix bump drop retry start stop install update upgrade remove merge revert use run fetch
    done migrate refactor rename move make check verify create delete read edit
    monday tuesday wednesday thursday friday saturday sunday january february july september october november
    december team all everyone everybody folks there world user users admin customer client patient support
    mname bot agent assistant unknown none null test example anonymous author owner contributors
    inc ltd llc gmbh ag sa corp president minister senator judge justice general director manager doctor
    street road avenue university foundation iban ssn dob tel fax phone office mobile
    sie ihr ihre ich wir er es die ein eine und bitte hallo liebe lieber danke kunde kundin welt zusammen
    damen herren kollegen kollege kollegin je tu il elle nous vous les bonjour merci monde los las
    hola gracias
    adresse ruf schreib appelle chiama envía schrijf bel ligue task trace foo bar
    mundo estimado estimada ciao grazie caro olá beste het
    """
)
"""Capitalised by grammar, by role or in a commit's subject."""

TOOLS = _words(
    """
    airflow alacritty alertmanager alpine android angular ansible anthropic apache argo argocd asana astro
    atlantis avro azure babel bash bazel bedrock bitbucket bookworm bootstrap bullseye bun caddy cargo
    celery ceph chatgpt chromium chrony clang clickhouse clippy clojure cloudflare cmake cobra codex conda
    consul copilot cuda curl cypress dagster datadog debian deno dependabot django docker dovecot drupal
    dynamo electron elixir emacs ember envoy erlang esbuild eslint etcd excel fastapi fedora figma firebase
    firefox flask flink fluentd flutter fortran gatsby gemini gerrit git gitea github gitlab golang gorilla
    gradle grafana graphite grep groovy grunt gulp gunicorn hadoop haiku haproxy haskell hasura helm heroku
    hibernate homebrew istio jaeger jammy java jekyll jest jetty jinja jira joomla jupyter kafka kaniko
    karma keras keycloak kibana knative kong kotlin kubernetes kustomize lambda laravel lerna lighthouse
    linkerd linux llama lodash logstash loki lombok lua lucene mailgun mariadb matplotlib maven memcached
    mercurial meson mistral mocha mockito mongo mypy nagios neovim netlify netty nexus nginx node nomad
    numpy nuxt okta ollama openai opus packer pandas parquet patroni perl php pinia playwright podman poetry
    postfix postgres postman presto prettier prisma prometheus pulumi puma puppet puppeteer pydantic pytest
    python pytorch quarkus qwen rails rancher react redis redux renovate resque rollup rspec rubocop ruff
    rust sass scala selenium sendgrid sentry sidekiq sinatra slack snowflake solr sonnet spark sphinx splunk
    spring sqlite storybook strapi stripe supabase svelte symfony systemd tailwind tauri tekton tensorflow
    terraform thanos tmux tokio tomcat tornado traefik trino trivy twilio typescript ubuntu unicorn uvicorn
    vagrant valgrind varnish vault velero vercel vim vite vitest vue webpack wireshark wordpress xcode yarn
    zabbix zig zod zookeeper zsh
    """
)
"""Software that a model may take for a person."""

TOOLS_OR_PEOPLE = _words(
    """
    ada alexa apollo athena aurora bayes bellman bessel cassandra crystal dijkstra elm euler
    falco fibonacci fourier gauss gaussian hamming harbor hudson huffman hugo idris jaccard jackson jacobi
    jasmine jenkins julia kalman lamport laplace levenshtein markov merkle newton pascal pearson pi poisson
    ruby shannon siri spearman swift travis turing winston
    """
)
"""Software, languages and algorithms that share a name with people."""

JARGON = _words(
    """
    algorithm api archivo array artifact backend backup binary branch bug build builds cache caches ci class
    classifier cli cluster code coding command commit commits compile compiler compiling config consumer
    container cpu crash cron daemon database datenbank debug dependency deploy deployed deploys dienst
    directory disk distance docs driver déploiement endpoint error exception failed fehler fichier file
    files filter firmware flag framework frontend function gateway handler hash healthy host http image
    install installed instance job jobs json kernel konfiguration latency layer library lint linter log logs
    loop matrix memory merge method migration model module ms namespace nodes nodi optimizer option package
    parameter parser patch pipeline plugin pod pods port process protocol protokoll proxy prozess push
    queries query queue reboot refactor regex registry release replica replicas repo request restart
    restarted retry rollback runtime scheduler schema script sdk server servers serveur service servicio
    servidor session shard socket stack stage staging string test tests thread timeout timestamp token tool
    tools transform tree tâches upgrade upgraded variable version worker workers workflow
    """
)
"""Words that show a text to be about software."""
