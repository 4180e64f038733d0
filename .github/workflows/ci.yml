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
    strategy:
      fail-fast: false
      matrix:
        group: [quick, race, conformance, release]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
          cache-dependency-path: "**/go.sum"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Redis and nginx, and allow network namespaces
        run: |
          sudo apt-get update
          sudo apt-get install -y redis-server nginx
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/cache@v4
        with:
          path: .ci/cache
          key: ci-${{ matrix.group }}-${{ hashFiles('.ci/lib.sh', '.ci/checks/*') }}
      - run: .ci/run ${{ matrix.group }}
