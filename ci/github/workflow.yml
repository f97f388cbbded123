# Copy this to .github/workflows/ibni.yml, and name the action by where you keep ibni.
name: ibni
on: pull_request

permissions:
  contents: read
  pull-requests: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      # Set up the project's own toolchain here.
      - uses: ./ci/github # OWNER/ibni/ci/github@COMMIT
