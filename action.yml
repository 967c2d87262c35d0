name: bringup
description: Prove that a Flux repository comes up from nothing, in order, on a cluster that is thrown away
branding: {icon: layers, color: blue}

inputs:
  command:
    description: test, gate, check, diff, matrix, comment or sweep; or install, which only puts bringup on PATH
    default: test
  dir:
    description: The Flux repository's folder; for comment, the folder with the reports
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
    description: For gate and diff, the Git ref or folder that the change starts from
  since:
    description: For matrix, test and check, keep to what the changes since this Git ref can reach
  only:
    description: Keep to these components, units, namespaces or paths, separated by commas
  shards:
    description: For matrix, the number of parts to cut each environment into
  group:
    description: Any text. The reports of the steps with one group go into one comment
  result:
    description: For comment, the result of the job that decides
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
    # The program is the release of the action's commit, or is built from its files, so the two always have the same version.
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

    - id: install
      name: Get bringup
      if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: |
        if ! sh "$GITHUB_ACTION_PATH/scripts/action-install" release; then
          sh "$GITHUB_ACTION_PATH/scripts/action-install" go
          env -u GOROOT -u GOFLAGS CGO_ENABLED=0 GOWORK=off GOTOOLCHAIN=local "$RUNNER_TEMP/bringup-go/go/bin/go" -C "$GITHUB_ACTION_PATH" \
            build -buildvcs=false -ldflags='-s -w' -o "$RUNNER_TEMP/bringup-bin/" ./cmd/bringup
        fi

    # Saved now and not after the job, which saves nothing when a test fails.
    - if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        key: ${{ steps.program.outputs.cache-primary-key }}
        path: ${{ runner.temp }}/bringup-bin

    # A fork's pull request can read this cache, so it leaves out the parts that may have taken a login.
    - id: kept
      if: inputs.command == 'test' || inputs.command == 'gate'
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        key: bringup-cache-${{ runner.os }}-${{ runner.arch }}-${{ inputs.provider }}-${{ inputs.env }}-${{ inputs.kubernetes-version }}-
        restore-keys: |
          bringup-cache-${{ runner.os }}-${{ runner.arch }}-${{ inputs.provider }}-${{ inputs.env }}-${{ inputs.kubernetes-version }}-
          bringup-cache-${{ runner.os }}-${{ runner.arch }}-${{ inputs.provider }}-
        path: |
          ~/.cache/bringup/images
          ~/.cache/bringup/manifests
          ~/.cache/bringup/programs
          ~/Library/Caches/bringup/programs

    # The embedded provider builds its programs there.
    - if: runner.os == 'macOS' && (inputs.command == 'test' || inputs.command == 'gate')
      shell: bash
      run: sh "$GITHUB_ACTION_PATH/scripts/action-install" go

    - id: run
      name: Run bringup
      if: inputs.command != 'install'
      shell: bash
      env:
        BRINGUP_ACTION_INPUTS: ${{ toJSON(inputs) }}
        BRINGUP_ACTION_MATRIX: ${{ toJSON(matrix) }}
        BRINGUP_ACTION_TOKEN: ${{ inputs.command == 'comment' && github.token || '' }}
      # With exec, the signal of a cancelled job reaches bringup. A repository has 10 GB for all its caches.
      run: |
        export PATH="$PATH:$RUNNER_TEMP/bringup-go/go/bin" BRINGUP_CACHE_SIZE="${BRINGUP_CACHE_SIZE:-4Gi}"
        exec bringup action

    # The key follows the content, so a run that has added nothing saves nothing. A run that failed saves too.
    - if: ${{ !cancelled() && steps.run.outputs.cache-key != '' && !endsWith(steps.kept.outputs.cache-matched-key, steps.run.outputs.cache-key) }}
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        key: bringup-cache-${{ runner.os }}-${{ runner.arch }}-${{ inputs.provider }}-${{ inputs.env }}-${{ inputs.kubernetes-version }}-${{ steps.run.outputs.cache-key }}
        path: |
          ~/.cache/bringup/images
          ~/.cache/bringup/manifests
          ~/.cache/bringup/programs
          ~/Library/Caches/bringup/programs

    - if: always() && inputs.upload == 'true' && steps.run.outputs.report-dir != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.run.outputs.artifact-name }}
        path: ${{ steps.run.outputs.report-dir }}
        overwrite: true
