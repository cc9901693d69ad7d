#!/bin/bash -eu
{{if not .Lite}}# {{template "licence"}}
#
{{end -}}
# Builds the fuzzers of {{.Name}} for OSS-Fuzz and ClusterFuzzLite. Start it in the project's top
# folder, with the harnesses, dictionaries and seeds beside it.
set -eu

tree=$PWD
here=$(cd "$(dirname "$0")" && pwd)

{{.Compile}}

{{.Library}}

# part LANGUAGE FILE FLAG...: adds a harness or its helper to the next fuzzer.
parts=()
part() {
  parts+=("$WORK/part-${#parts[@]}.o")
  compile "$1" "$2" "${parts[-1]}" "${@:3}"
}

# fuzzer NAME
fuzzer() {
  # shellcheck disable=SC2086,SC2206 # these hold several words
  local link=($CXX $CXXFLAGS -o "$OUT/$1" "${objects[@]}" "${parts[@]}" $LIB_FUZZING_ENGINE{{with .Link}} {{.}}{{end}})
{{- if .Libraries}}
  # The machines that run the fuzzers lack these libraries, so static ones are better.
  "${link[@]}" -Wl,-Bstatic {{.Libraries}} -Wl,-Bdynamic -lm -pthread || "${link[@]}" {{.Libraries}} -lm -pthread
{{- else}}
  "${link[@]}" -lm -pthread
{{- end}}
  cp "$here/$1.dict" "$OUT/"
{{- if .Lite}}
  cp "$here/$1_seed_corpus.zip" "$OUT/"
{{- else}}
  (cd "$here/seeds/$1" && python3 -m zipfile -c "$OUT/$1_seed_corpus.zip" .)
{{- end}}
  parts=()
}
{{- range .Fuzzers}}
{{range .Sources}}
part {{.}}
{{- end}}
fuzzer {{.Name}}
{{- if .Options}}
cp "$here/{{.Name}}.options" "$OUT/"
{{- end}}
{{- end}}
