nothing:
  steps: []
a new host:
  before: null
  after: {pii_filter: {local: true}}
one agent's model:
  after: {agents: {ada: {model: next}}}
  steps: [RecordPendingRestarts ada, Write ada/spec.json, Reload, Restart ada]
a rotated key restarts only its user:
  secrets: {Q_KEY: rotated}
  steps: [RecordPendingRestarts bob, Write env/agent-bob.env, Reload, Restart bob]
a provider that nobody uses:
  after: {providers: {r: {base_url: "http://127.0.0.1:1", api: openai-responses}}}
  steps: [Write agentctl/policy.json]
a fleet-wide setting:
  after: {guards: {exfiltration: block}}
  steps: [RecordPendingRestarts ada bob, Write agentctl/policy.json, Reload, Restart ada bob]
a limit:
  after: {agents: {bob: {limits: {memory: 1G}}}}
  steps: [RecordPendingRestarts bob, Write pi-agent@bob.service.d/10-agentctl.conf, Reload, Restart bob]
a removed agent stops before its files go:
  after: {agents: {bob: null}}
  host: {sent_secrets: [P_KEY, Q_KEY]}
  steps:
    - Stop bob
    - RemoveSecret Q_KEY
    - Retire bob
    - Remove env/agent-bob.env
    - Remove bob/spec.json
    - Remove bob/gitconfig
    - Remove bob/files
    - Remove agents/bob
    - Write agentctl/policy.json
    - Remove pi-agent@bob.service.d/10-agentctl.conf
    - Remove multi-user.target.wants/pi-agent@bob.service
    - Reload
the detector starts before its agents:
  after: {pii_filter: {local: true}}
the detector stops after its agents have restarted:
  before: {pii_filter: {local: true}}
  after: {pii_filter: null}
  steps:
    - RecordPendingRestarts ada bob
    - Remove env/pii-filter-local.env
    - Write agentctl/policy.json
    - Write env/agent-ada.env
    - Write env/agent-bob.env
    - Reload
    - Restart ada bob
    - Stop agentctl-pii-filter.service agentctl-pii-filter.socket
    - Remove sockets.target.wants/agentctl-pii-filter.socket
    - Remove multi-user.target.wants/agentctl-pii-filter.service
    - Remove system/host-services.slice
    - Remove system/agentctl-pii-filter.socket
    - Remove system/agentctl-pii-filter.service
    - Reload
another runtime:
  after: {agents: {ada: {runtime: claude}}}
a schedule's time restarts only its timer:
  before: {agents: {ada: {schedules: {sum: {when: daily, prompt: Sum up}}}}}
  after: {agents: {ada: {schedules: {sum: {when: weekly}}}}}
  steps:
    - RecordPendingRestarts agentctl-schedule-ada.sum.timer
    - Write schedules/ada.sum.json
    - Write system/agentctl-schedule-ada.sum.timer
    - Reload
    - Restart agentctl-schedule-ada.sum.timer
