# Builds the packages for each platform, and tries them there. A version tag also publishes them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  SEEDBED_PLATFORMS: linux-x64 linux-arm64 darwin-x64 darwin-arm64 win32-x64

jobs:
  build:
    strategy:
      matrix:
        include:
          # The oldest runners, since a binary needs at least the C library that it was built with.
          - { platform: linux-x64, runner: ubuntu-22.04 }
          - { platform: linux-arm64, runner: ubuntu-22.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2022 }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup update stable && rustup default stable
      - run: packaging/build dist
      - name: Try both packages
        run: |
          mkdir "$RUNNER_TEMP/app" && cp dist/* "$RUNNER_TEMP/app" && cd "$RUNNER_TEMP/app"
          python -m pip install ./*.whl
          python -m seedbed demo
          npm init --yes && npm install --ignore-scripts ./*.tgz
          npx seedbed demo
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: built
      - name: Check that the tag is the packages' version
        run: test -f "built/linux-x64/seedbed-${GITHUB_REF_NAME#v}.tgz"
      - run: mkdir wheels && cp built/*/*.whl wheels
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Publish the binaries, and then the package that needs them
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          npm config set "$(npm config get registry | sed 's/^https://'):_authToken" "$NPM_TOKEN"
          for platform in $SEEDBED_PLATFORMS; do
            npm publish --access public "./built/$platform/seedbed-$platform-${GITHUB_REF_NAME#v}.tgz"
          done
          npm publish "./built/linux-x64/seedbed-${GITHUB_REF_NAME#v}.tgz"
