# Rehearses the upgrade that a Renovate or Dependabot pull request proposes.
name: upgrades

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: upgrades-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    if: contains(fromJSON('["renovate[bot]", "dependabot[bot]"]'), github.event.pull_request.user.login)
    uses: ./.github/workflows/bringup.yml
    with:
      command: gate
