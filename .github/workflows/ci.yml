name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Redis and nginx, and allow network namespaces
        run: |
          sudo apt-get update
          sudo apt-get install -y redis-server nginx
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - name: Compare the API with the base branch
        if: github.event_name == 'pull_request'
        run: scripts/apidiff "${{ github.event.pull_request.base.sha }}"
