# Fuzzes this repository with Harrow. Copy it to .github/workflows/harrow.yml.
#
# It is safe in a public repository: the log names no finding but those that a pull request brings, and
# the state is kept only if it can be encrypted. Harrow's docs/ci.md says what to set.
name: Harrow

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read
  actions: read # code scanning of a private repository needs it
  security-events: write

concurrency: # runs of one branch build on each other's state
  group: harrow-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  FUZZ_TIME: ${{ github.event_name == 'schedule' && '2h' || '10m' }} # core time, all cores together
  FAIL_ON: low
  KEEPS_STATE: ${{ secrets.HARROW_KEY != '' }} # never in a pull request from a fork

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2 # a pull request's merge, and the commit that it is merged into
          persist-credentials: false
          submodules: recursive

      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
          cache: false

      - name: Install Harrow
        env: # two variables of the repository: where to clone Harrow, and the tag or commit to use
          URL: ${{ vars.HARROW_URL }}
          REF: ${{ vars.HARROW_REF }}
        run: |
          git clone --quiet "${URL:?set the variable HARROW_URL}" "$RUNNER_TEMP/harrow"
          git -C "$RUNNER_TEMP/harrow" checkout --quiet "${REF:?set the variable HARROW_REF}"
          go -C "$RUNNER_TEMP/harrow" install ./cmd/harrow
          mkdir "$RUNNER_TEMP/state"
          echo "HARROW_HOME=$RUNNER_TEMP/state" >>"$GITHUB_ENV"

      # Add the -dev packages that your project needs here.
      - name: Install and prove the tools
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          harrow doctor --install-tools

      - name: Restore harnesses, corpora and findings
        id: cache
        if: env.KEEPS_STATE == 'true'
        uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/state.tar.gpg
          key: harrow-sealed-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: harrow-sealed-

      - name: Decrypt them
        if: steps.cache.outputs.cache-matched-key != ''
        shell: bash
        env:
          KEY: ${{ secrets.HARROW_KEY }}
        run: gpg --batch --quiet --passphrase-fd 3 --decrypt "$RUNNER_TEMP/state.tar.gpg" 3<<<"$KEY" | tar -x -C "$HARROW_HOME"

      # Standard error names findings as they are made, so only its closing lines are shown.
      - name: Fuzz the change
        if: github.event_name == 'pull_request'
        shell: bash
        run: |
          trap 'grep -E "^(harrow|hint): " "$HARROW_HOME/log" || true' EXIT
          harrow run . --name project --no-dashboard --fuzz-time="$FUZZ_TIME" --fail-on="$FAIL_ON" --since HEAD^1 \
            2>"$HARROW_HOME/log" | tee -a "$GITHUB_STEP_SUMMARY"

      - name: Fuzz the branch
        id: branch
        if: github.event_name != 'pull_request'
        run: |
          trap 'grep -E "^(harrow|hint): " "$HARROW_HOME/log" || true' EXIT
          harrow run . --name project --no-dashboard --fuzz-time="$FUZZ_TIME" --fail-on="$FAIL_ON" --only-new >"$HARROW_HOME/log" 2>&1

      # A pull request saves and uploads nothing: its annotations would be as public as it is.
      - name: Collect the results
        id: results
        if: ${{ !cancelled() && steps.branch.outcome != 'skipped' }}
        run: |
          harrow findings project --sarif >"$RUNNER_TEMP/harrow.sarif"
          harrow clean project

      - name: Encrypt the state
        id: sealed
        if: ${{ !cancelled() && steps.results.outcome == 'success' && env.KEEPS_STATE == 'true' }}
        shell: bash
        env:
          KEY: ${{ secrets.HARROW_KEY }}
        run: tar -c -C "$HARROW_HOME" . | gpg --batch --yes --passphrase-fd 3 --symmetric --output "$RUNNER_TEMP/state.tar.gpg" 3<<<"$KEY"

      - name: Save it for the next run
        if: ${{ !cancelled() && steps.sealed.outcome == 'success' }}
        uses: actions/cache/save@v6
        with:
          path: ${{ runner.temp }}/state.tar.gpg
          key: harrow-sealed-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Upload it for the maintainers
        if: ${{ !cancelled() && steps.sealed.outcome == 'success' }}
        uses: actions/upload-artifact@v7
        with:
          name: harrow-state
          path: ${{ runner.temp }}/state.tar.gpg
          retention-days: 14

      - name: Upload to code scanning
        if: ${{ !cancelled() && steps.results.outcome == 'success' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/harrow.sarif
          category: harrow
