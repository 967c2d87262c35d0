# The reusable workflow: one job for each environment and Kubernetes version, then one check to require.
name: bringup

on:
  workflow_call:
    inputs:
      command:
        description: test, or gate to rehearse the upgrade from the pull request's base
        type: string
        default: test
      dir:
        description: The Flux repository's folder
        type: string
        default: .
      all:
        description: Run every environment, even one that the pull request cannot reach
        type: boolean
        default: false
      provider:
        description: kind, embedded or eks
        type: string
        default: ""
      aws-account:
        description: For eks, on a runner that has credentials of its own, the id of the AWS account that it may use
        type: string
        default: ""
      tags:
        description: A tag expression that selects scenarios
        type: string
        default: ""
      flags:
        description: Further flags of test or gate, one on each line, as --name=value
        type: string
        default: ""
      runs-on:
        description: The runner's label
        type: string
        default: ubuntu-latest
      timeout-minutes:
        description: The limit for each environment's job
        type: number
        default: 45

permissions:
  contents: read

env:
  BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}

jobs:
  plan:
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 20
    outputs:
      matrix: ${{ steps.matrix.outputs.matrix }}
      count: ${{ steps.matrix.outputs.count }}
    steps:
      - id: command
        name: Check the command
        env:
          COMMAND: ${{ inputs.command }}
        run: |
          case $COMMAND:${BASE:+base} in
          test: | test:base | gate:base) ;;
          gate:) echo "::error::gate needs a base to upgrade from: run it on pull_request or merge_group." && exit 2 ;;
          *) echo "::error::Unknown command. The choices are: test, gate." && exit 2 ;;
          esac
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          path: repository
          fetch-depth: 0
          persist-credentials: false
      # The action, at this workflow's own commit. actionlint 1.7 does not know these two properties of job.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ fromJSON(toJSON(job)).workflow_repository }}
          ref: ${{ fromJSON(toJSON(job)).workflow_sha }}
          path: bringup
          persist-credentials: false
      - id: matrix
        uses: ./bringup
        with:
          command: matrix
          dir: repository/${{ inputs.dir }}
          since: ${{ !inputs.all && env.BASE || '' }}

  run:
    name: ${{ matrix.env }} ${{ matrix.kubernetesVersion }}
    needs: plan
    if: needs.plan.outputs.count != '0'
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: ${{ inputs.timeout-minutes }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          path: repository
          fetch-depth: ${{ inputs.command == 'gate' && '0' || '1' }}
          persist-credentials: false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ fromJSON(toJSON(job)).workflow_repository }}
          ref: ${{ fromJSON(toJSON(job)).workflow_sha }}
          path: bringup
          persist-credentials: false
      - uses: ./bringup
        with:
          command: ${{ inputs.command }}
          dir: repository/${{ inputs.dir }}
          env: ${{ matrix.env }}
          kubernetes-version: ${{ matrix.kubernetesVersion }}
          from: ${{ inputs.command == 'gate' && env.BASE || '' }}
          provider: ${{ inputs.provider }}
          aws-account: ${{ inputs.aws-account }}
          tags: ${{ inputs.tags }}
          flags: ${{ inputs.flags }}

  # It always runs, because GitHub counts a required check that was skipped as passed.
  verdict:
    needs: [plan, run]
    if: always()
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 5
    permissions: {}
    steps:
      - id: verdict
        name: Sum up
        env:
          PLAN: ${{ needs.plan.result }}
          COUNT: ${{ needs.plan.outputs.count }}
          RUN: ${{ needs.run.result }}
        run: |
          case $PLAN:$COUNT:$RUN in
          success:0:skipped) echo "The change reaches no environment." ;;
          success:[1-9]*:success) echo "Every environment passed." ;;
          *) echo "::error::Not every environment passed (plan: $PLAN, runs: $RUN)." && exit 1 ;;
          esac
