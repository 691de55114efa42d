name: Set up SSH
description: Give the job a key for the hosts, and the hosts' own keys.
inputs:
  key:
    description: A private key with no passphrase.
    required: true
  known-hosts:
    description: The hosts' lines of a known_hosts file.
    required: true
runs:
  using: composite
  steps:
    - shell: bash
      env:
        KEY: ${{ inputs.key }}
        KNOWN_HOSTS: ${{ inputs.known-hosts }}
      run: |
        umask 077
        printf '%s\n' "${KEY:?set the secret SSH_KEY}" > "$RUNNER_TEMP/ssh_key"
        printf '%s\n' "${KNOWN_HOSTS:?set the variable SSH_KNOWN_HOSTS}" > "$RUNNER_TEMP/known_hosts"
        printf '%s\n' 'Host *' "IdentityFile $RUNNER_TEMP/ssh_key" "UserKnownHostsFile $RUNNER_TEMP/known_hosts" \
          > "$RUNNER_TEMP/ssh_config"
