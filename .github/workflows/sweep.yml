# Removes the EKS clusters that have expired. It is off until the role and the region are set, and then needs the account too.
name: sweep

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions: {}

concurrency: sweep

jobs:
  sweep:
    if: vars.BRINGUP_AWS_ROLE != '' && vars.BRINGUP_AWS_REGION != ''
    runs-on: ubuntu-latest
    timeout-minutes: 55
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: aws-actions/configure-aws-credentials@e6de054238d6b7531b4efff3b6587d9aade6a06c # v6.2.3
        with:
          role-to-assume: ${{ vars.BRINGUP_AWS_ROLE }}
          aws-region: ${{ vars.BRINGUP_AWS_REGION }}
      - uses: ./
        with:
          command: sweep
          provider: eks
          aws-account: ${{ vars.BRINGUP_AWS_ACCOUNT }}
