version: "2"
run:
  tests: true
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [bodyclose, errorlint, exhaustive, misspell, nolintlint, rowserrcheck, unconvert, unparam]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
  exclusions:
    generated: strict
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
