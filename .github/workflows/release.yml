# Builds the addon and the binary on each system, packs them into one tarball, and tests that tarball on each system.
# A version tag also publishes it as a release.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Linux builds need the glibc that they were made with, so these images are old on purpose.
        os: &systems [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025, windows-11-arm]
    runs-on: ${{ matrix.os }}
    env:
      RUSTUP_TOOLCHAIN: '1.95'
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Link the C runtime in, which Windows does not ship
        if: runner.os == 'Windows'
        run: echo 'RUSTFLAGS=-C target-feature=+crt-static' >> "$GITHUB_ENV"
      - run: npm run build
      - uses: actions/upload-artifact@v4
        with:
          name: native-${{ matrix.os }}
          path: dist/native
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          pattern: native-*
          path: dist/native
          merge-multiple: true
      - name: Restore the execute bits, which artifacts lose
        run: chmod +x dist/native/*/dsh-supervisor
      - run: npm run build -- --js
      - run: npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: dsh-supervisor-*.tgz
          if-no-files-found: error

  test:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        os: *systems
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          name: package
      - name: Take the tarball's files as the last build
        run: tar -xzf dsh-supervisor-*.tgz --strip-components=1 package/dist
      - name: Install it with npm, and run the command line and the addon
        run: node --test tests/install/npm.test.ts
      - name: Install what the tests need
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes bubblewrap jq
      - name: Install it in dsh, and run a real agent CLI
        if: runner.os != 'Windows'
        run: npm test -- tests/install/dsh.test.ts

  publish:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: package
      - name: Publish the tarball, which must have the tag's version
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" "dsh-supervisor-${GITHUB_REF_NAME#v}.tgz" --verify-tag --notes-file CHANGELOG.md
