name: Test and package

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      CSC_IDENTITY_AUTO_DISCOVERY: "false"
    steps:
      - uses: actions/checkout@v7
        with:
          # The install test clones this checkout.
          fetch-depth: 0
          persist-credentials: false
      - name: Put a Node that is too old on PATH, for the install test
        uses: actions/setup-node@v7
        with:
          node-version: 20
      - uses: actions/setup-node@v7
        with:
          node-version: 26
          cache: npm
      - name: Allow Chromium's sandbox
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install a keyring, for the keychain test
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y --no-install-recommends dbus gnome-keyring libsecret-1-0
      - run: npm ci

      - name: Run every check
        if: runner.os == 'Linux'
        run: npm test
      - name: Run the tests on real Electron
        if: runner.os != 'Linux'
        run: |
          node scripts/setup.js --desktop
          npm exec --call "node scripts/test.js build types e2e"
        shell: bash
      - name: Run the unit tests, some of which need Linux's tools
        if: runner.os != 'Linux' && !cancelled()
        continue-on-error: true
        timeout-minutes: 20
        run: npm exec -- vitest run

      - run: npm run test:package
      - run: npm run package
      - uses: actions/upload-artifact@v7
        with:
          name: reins-${{ runner.os }}
          path: release/reins-*
          if-no-files-found: error
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: test-results-${{ runner.os }}
          path: test-results
