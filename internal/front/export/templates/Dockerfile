{{if not .Lite}}# {{template "licence"}}

{{end -}}
FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y{{range .Packages}} {{.}}{{end}}
{{- if .Lite}}
COPY . $SRC/{{.Name}}
{{- else}}
RUN git clone --depth 1 --recurse-submodules {{quote .Repository}} $SRC/{{.Name}}
{{- end}}
WORKDIR $SRC/{{.Name}}
COPY{{range .Files}} {{if $.Lite}}.clusterfuzzlite/{{end}}{{.}}{{end}} $SRC/
{{- if not .Lite}}
COPY seeds $SRC/seeds
{{- end}}
