a failed unit:
  host: {units: {pi-agent@ada.service: failed}}
  steps: [RecordPendingRestarts ada, Reload, Restart ada]
a wrong mode restarts nothing:
  host: {files: {/etc/agentctl/env/agent-ada.env: {mode: 0644}}}
  steps: [Write env/agent-ada.env]
a deleted env file:
  host: {files: {/etc/agentctl/env/agent-ada.env: null}}
  steps: [RecordPendingRestarts ada, Write env/agent-ada.env, Reload, Restart ada]
a file that is left over:
  host: {files: {/etc/agentctl/env/agent-old.env: ""}}
  steps: [Remove env/agent-old.env]
a restart that an earlier run left pending:
  host: {pending_restarts: {pi-agent@bob.service: its key changed}}
  steps: [RecordPendingRestarts bob, Reload, Restart bob]
a pending restart of an agent that has gone:
  host: {pending_restarts: {pi-agent@old.service: its key changed}}
  steps: []
a damaged program restarts everything:
  host: {parts: {agentctl-1: false}}
a program that nothing runs:
  host: {parts: {agentctl-0: true}}
  steps: [Unstage agentctl-0]
an agent that was stopped by hand stays stopped:
  after: {agents: {ada: {model: next}}}
  host: {stopped: [ada], units: {pi-agent@ada.service: inactive}}
  steps: [Write ada/spec.json]
