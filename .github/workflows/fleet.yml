name: fleet

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: fleet-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  bringup:
    uses: ./.github/workflows/bringup.yml
    with:
      all: true # Here a change to the program reaches every environment.
