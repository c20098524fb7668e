name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  CARGO_INCREMENTAL: 0
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, script: .ci/run }
          - { runner: macos-15, script: scripts/test }
          - { runner: windows-2025, script: scripts/test }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      # Ubuntu's own Chromium is a snap, which can't read the tests' folders.
      - if: runner.os == 'Linux'
        run: echo "CHROMIUM=$(command -v google-chrome)" >>"$GITHUB_ENV"
      - run: ${{ matrix.script }}

  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04 }
          - { platform: darwin-arm64, runner: macos-15, target: aarch64-apple-darwin }
          - { platform: darwin-x64, runner: macos-15, target: x86_64-apple-darwin }
          - { platform: win32-x64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
        with:
          targets: ${{ matrix.target }}
      - run: scripts/build-release addon "$PLATFORM"
      - run: scripts/build-release program "$PLATFORM"
      # An artifact forgets that a file is executable, and an archive doesn't.
      - run: tar -czf "percell-$PLATFORM.tar.gz" LICENSE-APACHE LICENSE-MIT -C "target/programs/$PLATFORM" .
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.platform }}
          path: target/addons/*.node
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        with:
          name: program-${{ matrix.platform }}
          path: percell-*.tar.gz
          if-no-files-found: error

  npm:
    needs: native
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - uses: actions/download-artifact@v4
        with:
          pattern: addon-*
          path: target/addons
          merge-multiple: true
      - run: npm install && npx tsc && npm run build:browser && node scripts/release.mjs ../../target/addons ../../target/npm
        working-directory: bindings/node
      - run: npm install && npm pack --pack-destination ../../target/npm
        working-directory: bindings/unplugin
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: target/npm
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: bindings/node/dist

  install:
    needs: npm
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/download-artifact@v4
        with:
          pattern: addon-*
          path: target/addons
          merge-multiple: true
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: bindings/node/dist
      - run: npm run test:install
        working-directory: bindings/node
        env:
          PERCELL_ADDONS: ../../target/addons

  aar:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
        with:
          targets: aarch64-linux-android x86_64-linux-android
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: gradle/actions/setup-gradle@v4
        with:
          gradle-version: '8.13'
      - run: cargo install cargo-ndk --locked
      - run: gradle :percell:assembleRelease :sample:assembleDebug
        working-directory: bindings/android
      - uses: actions/upload-artifact@v4
        with:
          name: aar
          path: bindings/android/percell/build/outputs/aar/*.aar
          if-no-files-found: error

  xcframework:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - run: scripts/build-xcframework
      - run: swift test --package-path bindings/swift
      - run: ditto -c -k --keepParent bindings/swift/CPercell.xcframework CPercell.xcframework.zip
      - uses: actions/upload-artifact@v4
        with:
          name: xcframework
          path: CPercell.xcframework.zip
          if-no-files-found: error
