# Publishing a release builds its files, tries each on a clean machine, and then attaches them.
# Run by hand, it does the same but attaches nothing, and leaves the files with the run.
name: Release

on:
  release:
    types: [published]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUST_VERSION: "1.95"
  MATURIN: maturin>=1.9.4,<2

jobs:
  build:
    name: Build for ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    # A Linux program needs a glibc as new as the one that it was built with.
    container: ${{ matrix.container }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { target: aarch64-pc-windows-msvc, runner: windows-11-arm }
    env:
      TARGET: ${{ matrix.target }}
      # With its C runtime linked in, the program runs on a Windows that has nothing installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      CARGO_TARGET_AARCH64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: ${{ env.RUST_VERSION }}
          targets: ${{ matrix.target }}
      - if: runner.os != 'Linux'
        uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - if: runner.os == 'Linux'
        run: echo /opt/python/cp313-cp313/bin >> "$GITHUB_PATH"
      - name: Build the wheel
        run: |
          python -m pip install "$MATURIN"
          options=(--release --locked --target "$TARGET" --out dist)
          if [ "$RUNNER_OS" = Linux ]; then options+=(--compatibility manylinux_2_28); fi
          python -m maturin build "${options[@]}"
      - name: Build the binary
        run: |
          cargo build --release --locked --target "$TARGET"
          folder=cdmer-$TARGET
          mkdir "$folder"
          cp LICENSE "$folder"
          if [ "$RUNNER_OS" = Windows ]; then
            cp "target/$TARGET/release/cdmer.exe" "$folder"
            python -m zipfile --create "dist/$folder.zip" "$folder"
          else
            cp "target/$TARGET/release/cdmer" "$folder"
            tar -czf "dist/$folder.tar.gz" "$folder"
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  try:
    name: Try ${{ matrix.target }}
    needs: build
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, python: "3.10" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, python: "3.14" }
          - { target: x86_64-apple-darwin, runner: macos-15-intel, python: "3.13" }
          - { target: aarch64-apple-darwin, runner: macos-15, python: "3.13" }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, python: "3.13" }
          - { target: aarch64-pc-windows-msvc, runner: windows-11-arm, python: "3.13" }
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
      - name: Install ffmpeg
        run: |
          case $RUNNER_OS in
            Linux) sudo apt-get update && sudo apt-get install --yes --no-install-recommends ffmpeg ;;
            macOS) brew install ffmpeg ;;
            Windows) choco install ffmpeg --yes --no-progress ;;
          esac
      - name: Try the binary
        run: |
          python -c 'import shutil, sys; shutil.unpack_archive(sys.argv[1])' dist/"cdmer-$TARGET".*
          python tests/smoke.py "cdmer-$TARGET/cdmer"
      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl
          python tests/smoke.py

  source:
    name: Build and try the sdist
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: ${{ env.RUST_VERSION }}
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: |
          sudo apt-get update && sudo apt-get install --yes --no-install-recommends ffmpeg
          python -m pip install "$MATURIN"
          python -m maturin sdist --out dist
          python -m pip install dist/*.tar.gz
          python tests/smoke.py
      - uses: actions/upload-artifact@v6
        with:
          name: sdist
          path: dist
          if-no-files-found: error

  attach:
    name: Attach the files to the release
    if: github.event_name == 'release'
    needs: [try, source]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ github.event.release.tag_name }}
        run: |
          if [ ! -f "cdmer-${TAG#v}.tar.gz" ]; then
            echo "The tag $TAG is not the version in Cargo.toml." >&2
            exit 1
          fi
          sha256sum cdmer-* > SHA256SUMS
          gh release upload "$TAG" cdmer-* SHA256SUMS --clobber
