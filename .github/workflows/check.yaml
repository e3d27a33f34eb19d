name: check

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # The tests' control plane comes from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      # The tests of `mounts` start processes in user namespaces, which Ubuntu restricts.
      - run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      # As root, since the script installs Debian packages and buildah mounts the Go caches.
      - name: Lint and test
        run: sudo env "PATH=$PATH" GOFLAGS=-buildvcs=false .ci/run
