name: ci

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  make:
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test, e2e-dagger]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: "1.26"
          cache-dependency-path: "**/go.sum"
      - if: matrix.target == 'test'
        uses: actions/cache@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          key: programs-${{ hashFiles('internal/cluster/embedded/programs/**', 'internal/pins/**') }}
          path: ~/.cache/bringup/programs
      - if: matrix.target == 'e2e-dagger'
        uses: dagger/dagger-for-github@27b130bf0f79a7f6fbbbe0fbca6760dc9bb40a77 # v8.4.1
        with:
          version: v0.21.7
      - env:
          TARGET: ${{ matrix.target }}
        run: make "$TARGET"

  # This compiles the module against the bindings of 1.0, and calls it as a user of 1.0 does.
  dagger-1:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: dagger/dagger-for-github@27b130bf0f79a7f6fbbbe0fbca6760dc9bb40a77 # v8.4.1
        with:
          version: v1.0.0-beta.10
      - run: dagger check && dagger call test --env production
