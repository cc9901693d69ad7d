# Fuzzes this repository with Harrow. Copy it to .github/workflows/harrow.yml.
#
# In a public repository, anyone can read the logs and download the artifacts, and a pull
# request from a fork can restore the cache. All three hold findings: see Harrow's docs/ci.md.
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

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          submodules: recursive

      - uses: actions/setup-go@v6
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

      # Add the -dev packages that your project needs here.
      - name: Install and prove the tools
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          harrow doctor --install-tools

      - name: Restore harnesses, corpora and findings
        id: state
        uses: actions/cache/restore@v4
        with:
          path: ~/.local/share/harrow
          key: harrow-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: harrow-

      - name: Replay the corpora and the findings
        if: steps.state.outputs.cache-matched-key != ''
        run: harrow run . --no-dashboard --fuzz-time=1s --fail-on="$FAIL_ON" --only-new

      - name: Fuzz
        run: harrow run . --no-dashboard --fuzz-time="$FUZZ_TIME" --fail-on="$FAIL_ON" --only-new

      - name: Collect the results
        id: results
        if: ${{ !cancelled() && steps.state.outcome == 'success' }}
        run: |
          harrow findings . --sarif >"$RUNNER_TEMP/harrow.sarif"
          harrow export . --format html --out "$RUNNER_TEMP/report"
          harrow clean .

      # A pull request saves nothing, so that what it broke is still new when it runs again.
      - name: Save the state
        if: ${{ !cancelled() && steps.results.outcome == 'success' && github.event_name != 'pull_request' }}
        uses: actions/cache/save@v4
        with:
          path: ~/.local/share/harrow
          key: harrow-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Upload to code scanning
        if: ${{ !cancelled() && steps.results.outcome == 'success' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/harrow.sarif
          category: harrow

      - name: Upload the reports, unless the repository is public
        if: ${{ !cancelled() && steps.results.outcome == 'success' && github.event.repository.private }}
        uses: actions/upload-artifact@v4
        with:
          name: harrow-report
          path: ${{ runner.temp }}/report
          retention-days: 14
