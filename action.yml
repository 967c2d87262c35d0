name: bringup
description: Prove that a Flux repository comes up from nothing, in order, on a cluster that is thrown away
branding: {icon: layers, color: blue}

inputs:
  command:
    description: test, gate, check, matrix or sweep; or install, which only puts bringup on PATH
    default: test
  dir:
    description: The Flux repository's folder
    default: .
  env:
    description: The environment
  provider:
    description: kind, embedded, eks or tofu
  aws-account:
    description: For eks, the id of the AWS account that it may use
  tofu-state:
    description: For tofu, where a sweep finds the module's state, as s3://BUCKET/PREFIX
  kubernetes-version:
    description: A Kubernetes version, such as 1.36
  tags:
    description: A tag expression that selects scenarios
  untuned:
    description: For test and gate, true switches off all that makes the cluster and Flux faster than in production
  allow-egress:
    description: Destinations that pods may reach, one on each line; each is a name, address or network, with an optional :PORT
  from:
    description: For gate, the Git ref or folder to upgrade from
  since:
    description: For matrix, keep only the environments that the changes since this Git ref can reach
  flags:
    description: Further flags, one on each line, as --name=value
  upload:
    description: Whether to keep the reports as an artifact
    default: "true"

outputs:
  verdict:
    description: pass, fail or error
    value: ${{ steps.run.outputs.verdict }}
  report-dir:
    description: The folder with report.json, junit.xml, report.html and report.md
    value: ${{ steps.run.outputs.report-dir }}
  matrix:
    description: For matrix, the JSON for strategy.matrix
    value: ${{ steps.run.outputs.matrix }}
  count:
    description: For matrix, the number of its entries
    value: ${{ steps.run.outputs.count }}

runs:
  using: composite
  steps:
    # The program is built from the action's own files, so the two always have the same version.
    - id: source
      name: Identify this version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find go.mod go.sum cmd internal kustomize -type f -print0 | LC_ALL=C sort -z | xargs -0 shasum -a 256 | shasum -a 256)
        echo "key=$RUNNER_OS-$RUNNER_ARCH-${digest%% *}" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/bringup-bin" >>"$GITHUB_PATH"

    - id: program
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        key: bringup-program-${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/bringup-bin

    - if: steps.program.outputs.cache-hit != 'true' || inputs.provider == 'embedded' || inputs.provider == ''
      uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
      with:
        go-version: "1.26"
        cache: false

    - id: build
      name: Build bringup
      if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      env:
        CGO_ENABLED: "0"
        GOWORK: "off"
      run: go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -ldflags='-s -w' -o "$RUNNER_TEMP/bringup-bin/" ./cmd/bringup

    # Saved now and not after the job, which saves nothing when a test fails.
    - if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        key: ${{ steps.program.outputs.cache-primary-key }}
        path: ${{ runner.temp }}/bringup-bin

    # With no provider here, bringup.yaml may choose this one.
    - if: inputs.provider == 'embedded' || inputs.provider == ''
      uses: actions/cache@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        key: bringup-embedded-${{ steps.source.outputs.key }}
        restore-keys: bringup-embedded-${{ runner.os }}-${{ runner.arch }}-
        path: |
          ~/.cache/bringup/programs
          ~/Library/Caches/bringup/programs

    - id: run
      name: Run bringup
      if: inputs.command != 'install'
      shell: bash
      env:
        BRINGUP_ACTION_INPUTS: ${{ toJSON(inputs) }}
      # With exec, the signal of a cancelled job reaches bringup.
      run: exec bringup action

    - if: always() && inputs.upload == 'true' && steps.run.outputs.report-dir != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.run.outputs.artifact-name }}
        path: ${{ steps.run.outputs.report-dir }}
        overwrite: true
