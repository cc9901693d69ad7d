#!/bin/bash -eu
# Builds the fuzzers of {{.Name}} for OSS-Fuzz and ClusterFuzzLite. Start it in the project's top
# folder, with the harnesses, dictionaries and seed archives beside it.
set -eu

tree=$PWD
here=$(cd "$(dirname "$0")" && pwd)
objects=()
{{- with .Steps}}

# The project's own build runs without instrumentation, for the files that it generates.
# Parts of it may fail: a file that is really missing stops the compiles below.
(
  cd {{$.BuildDir}}
  set +e
  unset CFLAGS CXXFLAGS
  export CC={{$.PlainCC}} CXX={{$.PlainCXX}}
{{- range .}}
  {{.}}
{{- end}}
  true
)
{{- end}}
{{- with .Stubs}}

# stub FILE LINE...: writes a file that includes one of the project's under another name.
stub() {
  mkdir -p "$(dirname "$1")"
  printf '%s\n' "${@:2}" >"$1"
}
{{range .}}
stub {{.}}
{{- end}}
{{- end}}

# compile LANGUAGE FILE OBJECT FLAG...
compile() {
  local compiler=$CC given=$CFLAGS
  if [[ $1 == c++ ]]; then
    compiler=$CXX given=$CXXFLAGS
  fi
  # shellcheck disable=SC2086 # these hold several words
  $compiler $given "${@:4}" -w -Wno-everything -x "$1" -c "$2" -o "$3"
}
{{- with .Groups}}

# unit LANGUAGE FILE: adds a file to the library, with its assertions on if it compiles so.
unit() {
  local object=$WORK/unit-${#objects[@]}.o
  compile "$1" "$tree/$2" "$object" "${flags[@]}" -UNDEBUG || compile "$1" "$tree/$2" "$object" "${flags[@]}"
  objects+=("$object")
}

# A source file that the project gains needs a line here.
{{- range .}}
mkdir -p {{.Dir}}
cd {{.Dir}}
flags=({{.Flags}})
{{- range .Units}}
unit {{.}}
{{- end}}
{{- end}}
cd "$tree"
{{- end}}

# fuzzer NAME LANGUAGE FILE FLAG...
fuzzer() {
  compile "$2" "$3" "$WORK/$1.fuzzer.o" "${@:4}"
  # shellcheck disable=SC2086,SC2206 # these hold several words
  local link=($CXX $CXXFLAGS -o "$OUT/$1" "${objects[@]}" "$WORK/$1.fuzzer.o" $LIB_FUZZING_ENGINE{{with .Link}} {{.}}{{end}})
{{- if .Libraries}}
  # The machines that run the fuzzers lack these libraries, so static ones are better.
  "${link[@]}" -Wl,-Bstatic {{.Libraries}} -Wl,-Bdynamic -lm -pthread || "${link[@]}" {{.Libraries}} -lm -pthread
{{- else}}
  "${link[@]}" -lm -pthread
{{- end}}
  cp "$here/$1.dict" "$here/$1_seed_corpus.zip" "$OUT/"
}
{{range .Fuzzers}}
fuzzer {{.}}
{{- end}}
