language: {{.Language}}
base_os_version: ubuntu-24-04
{{- if not .Lite}}
homepage: {{printf "%q" .Repository}}
main_repo: {{printf "%q" .Repository}}
primary_contact: "" # a maintainer's address, to which OSS-Fuzz reports bugs
sanitizers:
  - address
  - undefined
{{- end}}
