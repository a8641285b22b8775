# A tag such as v0.2.0 makes a draft release with the files that the Terraform and OpenTofu registries require.
# It needs the secrets GPG_PRIVATE_KEY and GPG_PASSPHRASE. CONTRIBUTING.md has the steps to publish.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { platform: linux_amd64, runner: ubuntu-24.04 }
          - { platform: linux_arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin_amd64, runner: macos-15-intel }
          - { platform: darwin_arm64, runner: macos-15 }
          - { platform: windows_amd64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup update stable && rustup default stable
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - if: runner.os == 'Windows'
        name: Install protoc, since Windows cannot run scripts/protoc
        run: |
          choco install --yes --no-progress protoc
          echo "PROTOC=protoc" >>"$GITHUB_ENV"
      - name: Build, and check that the binary has the tag's version
        run: |
          binary=$(scripts/build-release)
          test "$("$binary" --version)" = "terraform-provider-steady ${GITHUB_REF_NAME#v}"
          mkdir built
          cp "$binary" built/
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: built/

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: built
      - name: Package
        run: |
          binaries=()
          for folder in built/*; do
            binaries+=("$folder"/* "${folder##*/}")
          done
          scripts/package "${binaries[@]}"
      - name: Sign the checksums
        env:
          KEY: ${{ secrets.GPG_PRIVATE_KEY }}
          PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
        run: |
          : "${KEY:?The registries need a signature. Set the secret GPG_PRIVATE_KEY.}"
          gpg --batch --import <<<"$KEY"
          gpg --batch --pinentry-mode loopback --passphrase-fd 0 --detach-sign target/dist/*_SHA256SUMS <<<"$PASSPHRASE"
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          awk '/^## /{sections++} sections == 1' CHANGELOG.md |
            gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file - target/dist/*
