# Checks a pull request and writes its plan to the job's summary. It has no secret and reaches no host.
name: Review
on: pull_request
permissions:
  contents: read
jobs:
  review:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/install
        with:
          source: ${{ vars.AGENTCTL_SOURCE }}
          ref: ${{ vars.AGENTCTL_REF }}
      - run: agentctl --ledger . validate
      - run: agentctl --ledger . plan --from "$BASE" --markdown >> "$GITHUB_STEP_SUMMARY"
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
