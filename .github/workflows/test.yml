name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 && rustup default 1.95
      - run: make test-all
      - run: make demo

  windows:
    runs-on: windows-2025
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 && rustup default 1.95
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.15.5
          terraform_wrapper: false
      - name: Install protoc, since Windows cannot run scripts/protoc
        run: |
          choco install --yes --no-progress protoc
          echo "PROTOC=protoc" >>"$GITHUB_ENV"
      - name: Run the unit tests and tests/windows.rs
        run: cargo test --locked
      - name: Install the provider, and apply the quickstart on the sandbox
        working-directory: examples/quickstart
        run: |
          steady=../../target/debug/terraform-provider-steady.exe
          "$steady" install
          "$steady" sandbox --clouds-yaml clouds.yaml &
          trap 'kill $!' EXIT
          timeout 60 bash -c 'until [[ -f clouds.yaml ]]; do sleep 1; done'
          terraform init
          terraform apply -auto-approve
          terraform plan -detailed-exitcode
          terraform destroy -auto-approve
