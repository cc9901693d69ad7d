package source

import (
	"strings"
)

// Option is a line of a harness's .options file, as OSS-Fuzz reads it.
type Option struct {
	Section, Key, Value string // the section is libfuzzer, asan and so on
}

// ParseOptions reads an .options file.
func ParseOptions(text []byte) (options []Option) {
	section := ""
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		line = strings.TrimSpace(line)
		if name, opens := strings.CutPrefix(line, "["); opens {
			section = strings.ToLower(strings.TrimSuffix(name, "]"))
		} else if at := strings.IndexAny(line, "=:"); at > 0 && !strings.ContainsAny(line[:1], "#;") {
			options = append(options, Option{section, strings.TrimSpace(line[:at]), strings.TrimSpace(line[at+1:])})
		}
	}
	return options
}
