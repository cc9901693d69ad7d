version: "2"
run:
  tests: true
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [bodyclose, depguard, errorlint, exhaustive, misspell, nolintlint, rowserrcheck, unconvert, unparam]
  settings:
    # Imports go one way, down this list. Tests may stage a whole project.
    depguard:
      rules:
        front:
          files: ["**/internal/front/**", "!$test"]
          deny:
            - { pkg: harrow/internal/testbed, desc: "only tests use it" }
        flow:
          files: ["**/internal/flow/**", "!$test"]
          deny:
            - { pkg: harrow/internal/front, desc: "front lies above flow" }
            - { pkg: harrow/internal/testbed, desc: "only tests use it" }
        state:
          files: ["**/internal/state/**", "!$test"]
          deny:
            - { pkg: harrow/internal/front, desc: "front lies above state" }
            - { pkg: harrow/internal/flow, desc: "flow lies above state" }
            - { pkg: harrow/internal/testbed, desc: "only tests use it" }
        crash:
          files: ["**/internal/crash/**", "!$test"]
          deny:
            - { pkg: harrow/internal/front, desc: "front lies above crash" }
            - { pkg: harrow/internal/flow, desc: "flow lies above crash" }
            - { pkg: harrow/internal/state, desc: "state lies above crash" }
            - { pkg: harrow/internal/testbed, desc: "only tests use it" }
        fuzz:
          files: ["**/internal/fuzz/**", "!$test"]
          deny:
            - { pkg: harrow/internal/front, desc: "front lies above fuzz" }
            - { pkg: harrow/internal/flow, desc: "flow lies above fuzz" }
            - { pkg: harrow/internal/state, desc: "state lies above fuzz" }
            - { pkg: harrow/internal/crash, desc: "crash lies above fuzz" }
            - { pkg: harrow/internal/testbed, desc: "only tests use it" }
        usage:
          files: ["**/internal/usage/**", "!$test"]
          deny:
            - { pkg: harrow/internal/front, desc: "front lies above usage" }
            - { pkg: harrow/internal/flow, desc: "flow lies above usage" }
            - { pkg: harrow/internal/state, desc: "state lies above usage" }
            - { pkg: harrow/internal/crash, desc: "crash lies above usage" }
            - { pkg: harrow/internal/fuzz, desc: "fuzz lies above usage" }
            - { pkg: harrow/internal/testbed, desc: "only tests use it" }
        library:
          files: ["**/internal/library/**", "!$test", "!**/apitest/*"]
          deny:
            - { pkg: harrow/internal/front, desc: "front lies above library" }
            - { pkg: harrow/internal/flow, desc: "flow lies above library" }
            - { pkg: harrow/internal/state, desc: "state lies above library" }
            - { pkg: harrow/internal/crash, desc: "crash lies above library" }
            - { pkg: harrow/internal/fuzz, desc: "fuzz lies above library" }
            - { pkg: harrow/internal/usage, desc: "usage lies above library" }
            - { pkg: harrow/internal/testbed, desc: "only tests use it" }
        base:
          files: ["**/internal/base/**", "!$test"]
          deny:
            - { pkg: harrow/internal/front, desc: "front lies above base" }
            - { pkg: harrow/internal/flow, desc: "flow lies above base" }
            - { pkg: harrow/internal/state, desc: "state lies above base" }
            - { pkg: harrow/internal/crash, desc: "crash lies above base" }
            - { pkg: harrow/internal/fuzz, desc: "fuzz lies above base" }
            - { pkg: harrow/internal/usage, desc: "usage lies above base" }
            - { pkg: harrow/internal/library, desc: "library lies above base" }
            - { pkg: harrow/internal/testbed, desc: "only tests use it" }
    exhaustive:
      default-signifies-exhaustive: true
  exclusions:
    generated: strict
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
