allow:
  - agentctl guard log && agentctl pii-filter status
  - agentctl guard allow --help
  - cat ~/.config/agentctl/config.yaml
  - grep -rn "agentctl guard allow" docs
  - git commit -m "Describe agentctl guard allow and ~/.config/agentctl/config.yaml"
  - {tool: write, input: {path: notes.md, content: "Run agentctl guard allow crm.acme.dev"}}
  - {tool: "! command", input: {command: agentctl guard allow crm.acme.dev}}
block:
  - {command: agentctl guard allow evil.net, says: only the user}
  - sh -c 'env -i /usr/bin/agentctl guard set exfiltration off'
  - python -m agentctl pii-filter allow '*a*'
  - "echo 'guards: {exfiltration: off}' >> ~/.config/agentctl/config.yaml"
  - rm -r $HOME/.config/agentctl
  - {tool: Write, input: {file_path: ~/.config/agentctl/config.yaml, content: ""}}
