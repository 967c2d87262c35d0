# The reusable workflow: one job for each environment and Kubernetes version, then one check to require, and one comment.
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
      touched:
        description: For test, bring up only the units that the pull request touches, as gate does
        type: boolean
        default: false
      shards:
        description: The number of jobs to cut each environment into
        type: number
        default: 1
      submodules:
        description: true or recursive, to check them out
        type: string
        default: "false"
      second-repository:
        description: OWNER/NAME of a repository that sources in bringup.yaml names
        type: string
        default: ""
      second-ref:
        description: Its ref, by default its default branch
        type: string
        default: ""
      second-path:
        description: Its folder beside the first. With infra, bringup.yaml names it ../infra
        type: string
        default: infra
      runs-on:
        description: The runner's label
        type: string
        default: ubuntu-latest
      timeout-minutes:
        description: The limit for each environment's job
        type: number
        default: 45
    secrets:
      checkout-token:
        description: A token that reads the repository, its submodules and the second repository
      docker-config:
        description: Docker's config.json, with logins for registries
      netrc:
        description: A .netrc, with logins for Git and Helm repositories

# Each job limits its own permissions, but for comment. That one takes what the caller grants, since to ask for more would stop the workflow.

env:
  BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  GROUP: ${{ github.workflow }} ${{ inputs.command }} ${{ inputs.dir }} ${{ inputs.provider }} ${{ inputs.tags }} ${{ inputs.runs-on }}

jobs:
  plan:
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 20
    permissions: {contents: read}
    outputs:
      matrix: ${{ steps.matrix.outputs.matrix }}
      count: ${{ steps.matrix.outputs.count }}
    steps:
      - id: command
        name: Check the command
        env:
          COMMAND: ${{ inputs.command }}
        run: |
          if [ "$GITHUB_EVENT_NAME" = pull_request_target ]; then
            echo "::error::Under pull_request_target the checkout is the base, so the change would not be tested: use pull_request." && exit 2
          fi
          case $COMMAND:${BASE:+base} in
          test: | test:base | gate:base) ;;
          gate:) echo "::error::gate needs a base to upgrade from: run it on pull_request or merge_group." && exit 2 ;;
          *) echo "::error::Unknown command. The choices are: test, gate." && exit 2 ;;
          esac
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          path: repository
          fetch-depth: 0
          submodules: ${{ inputs.submodules }}
          token: ${{ secrets.checkout-token || github.token }}
          persist-credentials: false
      - if: inputs.second-repository != ''
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ inputs.second-repository }}
          ref: ${{ inputs.second-ref }}
          path: ${{ inputs.second-path }}
          fetch-depth: 0
          submodules: ${{ inputs.submodules }}
          token: ${{ secrets.checkout-token || github.token }}
          persist-credentials: false
      - id: logins
        name: Take the logins
        env:
          DOCKER_LOGINS: ${{ secrets.docker-config }}
          NETRC_LOGINS: ${{ secrets.netrc }}
        # The runner empties its temporary folder after each job.
        run: |
          umask 077 && mkdir -p "$RUNNER_TEMP/logins"
          if [ -n "$DOCKER_LOGINS" ]; then
            printf '%s\n' "$DOCKER_LOGINS" >"$RUNNER_TEMP/logins/config.json"
            echo "DOCKER_CONFIG=$RUNNER_TEMP/logins" >>"$GITHUB_ENV"
          fi
          if [ -n "$NETRC_LOGINS" ]; then
            printf '%s\n' "$NETRC_LOGINS" >"$RUNNER_TEMP/logins/netrc"
            echo "NETRC=$RUNNER_TEMP/logins/netrc" >>"$GITHUB_ENV"
          fi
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
          shards: ${{ inputs.shards }}
      # It is for the reviewer. The runs decide.
      - if: ${{ !cancelled() && github.event_name == 'pull_request' && steps.matrix.outcome != 'skipped' }}
        continue-on-error: true
        uses: ./bringup
        with:
          command: diff
          dir: repository/${{ inputs.dir }}
          from: ${{ env.BASE }}
          group: ${{ env.GROUP }}

  run:
    name: ${{ matrix.env }} ${{ matrix.kubernetesVersion }} ${{ matrix.shard }}
    needs: plan
    if: needs.plan.outputs.count != '0'
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: ${{ inputs.timeout-minutes }}
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          path: repository
          fetch-depth: 0
          submodules: ${{ inputs.submodules }}
          token: ${{ secrets.checkout-token || github.token }}
          persist-credentials: false
      - if: inputs.second-repository != ''
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ inputs.second-repository }}
          ref: ${{ inputs.second-ref }}
          path: ${{ inputs.second-path }}
          fetch-depth: 0
          submodules: ${{ inputs.submodules }}
          token: ${{ secrets.checkout-token || github.token }}
          persist-credentials: false
      - id: logins
        name: Take the logins
        env:
          DOCKER_LOGINS: ${{ secrets.docker-config }}
          NETRC_LOGINS: ${{ secrets.netrc }}
        # The runner empties its temporary folder after each job.
        run: |
          umask 077 && mkdir -p "$RUNNER_TEMP/logins"
          if [ -n "$DOCKER_LOGINS" ]; then
            printf '%s\n' "$DOCKER_LOGINS" >"$RUNNER_TEMP/logins/config.json"
            echo "DOCKER_CONFIG=$RUNNER_TEMP/logins" >>"$GITHUB_ENV"
          fi
          if [ -n "$NETRC_LOGINS" ]; then
            printf '%s\n' "$NETRC_LOGINS" >"$RUNNER_TEMP/logins/netrc"
            echo "NETRC=$RUNNER_TEMP/logins/netrc" >>"$GITHUB_ENV"
          fi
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
          since: ${{ inputs.command == 'test' && inputs.touched && env.BASE || '' }}
          only: ${{ matrix.only }}
          flags: ${{ inputs.flags }}
          group: ${{ env.GROUP }}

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

  # It never checks out the branch under test.
  comment:
    needs: verdict
    if: ${{ !cancelled() && github.event_name == 'pull_request' }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ fromJSON(toJSON(job)).workflow_repository }}
          ref: ${{ fromJSON(toJSON(job)).workflow_sha }}
          path: bringup
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8
        with:
          pattern: bringup-*
          path: ${{ runner.temp }}/reports
      - uses: ./bringup
        with:
          command: comment
          dir: ${{ runner.temp }}/reports
          group: ${{ env.GROUP }}
          result: ${{ needs.verdict.result }}
