name: ibni
description: Run verify, tests, prove and qa on a pull request, and write the evidence into the job summary.

inputs:
  path:
    description: The project's folder.
    default: .
  token:
    description: Reads the pull request's description. The checks do not see it.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Build ibni, unless it is on PATH
      shell: bash
      run: |
        if ! command -v ibni >/dev/null; then
          cd "$GITHUB_ACTION_PATH/../.."
          cargo install --locked --path crates/cli --root "$RUNNER_TEMP/ibni"
          echo "$RUNNER_TEMP/ibni/bin" >>"$GITHUB_PATH"
        fi
    - name: Read what the author declared
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        GH_HOST: ${{ github.server_url }}
        GH_TOKEN: ${{ inputs.token }}
        GH_ENTERPRISE_TOKEN: ${{ inputs.token }}
      run: ibni ci declared "$PULL_REQUEST" >"$RUNNER_TEMP/ibni-declared.json"
    - name: Check the change
      shell: bash
      working-directory: ${{ inputs.path }}
      run: ibni ci check --base "origin/$GITHUB_BASE_REF" --declared "$RUNNER_TEMP/ibni-declared.json" --summary "$GITHUB_STEP_SUMMARY"
