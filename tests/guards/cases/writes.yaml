allow:
  - {tool: write, input: {path: a.md, content: "The marker is {{REDACTED}}."}, files: {a.md: "{{REDACTED}}"}}
  - {tool: edit, input: {path: a.md, edits: [{oldText: "a {{REDACTED}}", newText: "b {{REDACTED}}"}]}}
  - {tool: edit, input: {path: .env, edits: [{oldText: PORT=1, newText: PORT=2}]}}
  - {tool: Edit, input: {file_path: a, old_string: "{{REDACTED}}", new_string: ""}}
  - {tool: write, input: {path: t.j2, content: "{{ redacted }} [REDACTED] PII_FILTER [PII]"}}
  - {tool: write, input: {path: a, content: "[PII_PRIVATE_PERSON_99]"}, files: {a: "[PII_PRIVATE_PERSON_99]"}}
  - {tool: grep, input: {pattern: "{{REDACTED}}"}}
  - {tool: Bash, input: {command: wc -l .env, description: "Count lines, {{REDACTED}} ones too"}}
  - {tool: "! command", input: {command: "grep -r '{{REDACTED}}' ."}}
  - {tool: write, input: {path: a, content: "{{REDACTED}}"}, guards: {write_guard: false}}
  - grep -rn '{{REDACTED}}' . | head > found.txt
  - git grep -F "{{REDACTED}}" && git log -S'{{REDACTED}}' --oneline
  - find . -name '*.env' | xargs grep -l '{{REDACTED}}' || echo 'no {{REDACTED}} left'
  - rg -F '[PII_PRIVATE_PERSON_99]'
  - sed -i 's/{{REDACTED}}/changeme/; /{{REDACTED}}/d' .env.example
block:
  - sed -i 's/changeme/{{REDACTED}}/' .env
  - grep -q '{{REDACTED}}' .env || echo 'KEY={{REDACTED}}' | tee -a .env
  - tool: write
    input: {path: .env, content: "DB_PASS={{REDACTED}}\nPORT=2\n"}
    files: {.env: "DB_PASS=plum-Otter-71\nPORT=1\n"}
    says: Edit around
  - {tool: write, input: {path: a, content: "{{REDACTED}} {{REDACTED}}"}, files: {a: "{{REDACTED}}"}}
  - {tool: edit, input: {path: a, edits: [{oldText: a, newText: b}, {oldText: c, newText: "{{REDACTED}}"}]}}
  - {tool: edit, input: {path: a, oldText: a, newText: "{{REDACTED}}"}}
  - {tool: Write, input: {file_path: a, content: "{{REDACTED}}"}}
  - {tool: Edit, input: {file_path: a, old_string: a, new_string: "{{REDACTED}}"}}
  - {tool: MultiEdit, input: {file_path: a, edits: [{old_string: a, new_string: "{{REDACTED}}"}]}}
  - {tool: NotebookEdit, input: {notebook_path: a.ipynb, new_source: "key = '{{REDACTED}}'"}}
  - {tool: mcp__files__write, input: {path: a, text: "{{REDACTED}}"}}
  - {tool: powershell, input: {command: "Set-Content a '{{REDACTED}}'"}}
  - echo 'KEY={{REDACTED}}' >> .env
  - {command: "echo '{{REDACTED}}' > a", guards: {exfiltration: "off"}}
  - {tool: write, input: {path: a, content: "Dear [PII_PRIVATE_PERSON_99]"}, says: stands for no value}
  - {tool: write, input: {path: "[PII_PRIVATE_PERSON_99].txt", content: hello}}
  - useradd PII_PRIVATE_PERSON_99
