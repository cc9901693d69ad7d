# Fuzzes this project with Harrow. Add it to .gitlab-ci.yml.
#
# It is safe in a public project: the log names no finding but those that a merge request brings, and
# the state is kept only if it can be encrypted. Harrow's docs/ci.md says what to set.
.harrow:
  image: golang:1.26-bookworm
  timeout: 3h
  variables:
    FUZZ_TIME: 10m # core time, all cores together
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
    HARROW_HOME: /tmp/state
    SEALED: harrow-state.tar.gpg
  before_script:
    - git clone --quiet "${HARROW_URL:?set the variable HARROW_URL}" /tmp/harrow
    - git -C /tmp/harrow checkout --quiet "${HARROW_REF:?set the variable HARROW_REF}"
    - go -C /tmp/harrow install ./cmd/harrow
    # Add the -dev packages that your project needs here.
    - harrow doctor --install-tools
    - mkdir -p "$HARROW_HOME" .git/info && echo "$SEALED" >>.git/info/exclude
    # Standard error names findings as they are made, so only its closing lines are shown.
    - |
      fuzz() {
        harrow run . --name project --no-dashboard --fuzz-time="$FUZZ_TIME" --fail-on=low "$@" 2>>"$HARROW_HOME/log" || status=$?
      }
      finish() {
        grep -E '^(harrow|hint): ' "$HARROW_HOME/log" || true
        exit "${status:-0}"
      }

harrow-change:
  extends: .harrow
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - fuzz --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - finish

harrow-branch:
  extends: .harrow
  resource_group: harrow
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      variables:
        FUZZ_TIME: 2h
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      if [[ -n $HARROW_KEY && -e $SEALED ]]; then
        gpg --batch --quiet --passphrase-fd 3 --decrypt "$SEALED" 3<<<"$HARROW_KEY" | tar -x --exclude=./log -C "$HARROW_HOME"
      fi
    - fuzz --only-new >>"$HARROW_HOME/log"
    - |
      if [[ -n $HARROW_KEY ]] && harrow clean project; then
        tar -c -C "$HARROW_HOME" . | gpg --batch --yes --passphrase-fd 3 --symmetric --output "$SEALED" 3<<<"$HARROW_KEY"
      fi
    - finish
  cache:
    key: harrow
    paths: [$SEALED]
    when: always
  artifacts:
    paths: [$SEALED]
    expire_in: 14 days
    when: always
