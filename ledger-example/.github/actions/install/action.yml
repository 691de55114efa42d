name: Install agentctl
description: Install one release of agentctl with its locked libraries, so that every run brings hosts the same code.
inputs:
  source:
    description: The URL of agentctl's git repository.
    required: true
  ref:
    description: The tag or commit to install.
    required: true
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"    # the hosts' version, so that their libraries are the locked ones
    - shell: bash
      env:
        SOURCE: ${{ inputs.source }}
        REF: ${{ inputs.ref }}
      run: |
        git clone --quiet -- "${SOURCE:?set the variable AGENTCTL_SOURCE}" "$RUNNER_TEMP/agentctl"
        cd "$RUNNER_TEMP/agentctl"
        git switch --quiet --detach "${REF:?set the variable AGENTCTL_REF}"
        python -m pip install --quiet --requirement requirements.lock
        python -m pip install --quiet --no-deps .
