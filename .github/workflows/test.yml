name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # Ubuntu packages Chromium only as a snap; Debian's is an ordinary program.
    container: python:3.11-bookworm
    env:
      HF_HUB_CACHE: /tmp/huggingface
    steps:
      - name: Install Chromium
        run: apt-get update -qq && apt-get install -y -qq chromium zstd
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the install test clones this repository
          persist-credentials: false
      - name: Cache Hugging Face downloads
        uses: actions/cache@v4
        with:
          path: ${{ env.HF_HUB_CACHE }}
          key: huggingface-${{ hashFiles('cisan/runtime/weights/*') }}
          restore-keys: huggingface-
      - name: Trust the checkout, which belongs to the runner's user
        run: git config --global --add safe.directory '*'
      - run: make test
