name: Tools
description: Installs Rust and Node, and on Linux micromamba, with which the scripts fetch the rest.

inputs:
  targets:
    description: Rust targets besides this machine's, with spaces between them
    default: ''

runs:
  using: composite
  steps:
    - shell: bash
      env:
        TARGETS: ${{ inputs.targets }}
      run: |
        rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
        for target in $TARGETS; do rustup target add "$target"; done
    - uses: actions/setup-node@v4
      with:
        node-version: 20
    - if: runner.os == 'Linux'
      uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
