package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"harrow/internal/base/hint"
	"harrow/internal/crash/finding"
	"harrow/internal/library/build"
)

// MaxSize is the largest configuration file.
const MaxSize = 1 << 20

// Parse reads a configuration. Only a trusted one, the user's own, may widen the sandbox.
func Parse(name string, text []byte, trusted bool) (Project, error) {
	var p Project
	err := Decode(text, &p)
	if err == nil {
		err = p.check(trusted)
	}
	if err == nil {
		return p, nil
	}
	err = fmt.Errorf("%s: %w", name, err)
	if hint.Of(err) == "" {
		err = hint.Wrap(err, "docs/configuration.md lists the keys")
	}
	return Project{}, err
}

var (
	unknownKey = regexp.MustCompile(`field (\S+) not found in type \S+`)
	goType     = regexp.MustCompile(`into (\[\])?\w+\.\w+`)
)

// Decode reads YAML into a struct, and names each unknown key with its line. An empty file changes nothing.
func Decode[T any](text []byte, into *T) error {
	// The text is UTF-8 unless a byte order mark says otherwise. Stray bytes, as in a Latin-1 comment, are replaced.
	loader, err := yaml.NewLoader(transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(unicode.UTF8.NewDecoder())), yaml.WithKnownFields())
	if err == nil {
		err = loader.Load(into)
	}
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	message := unknownKey.ReplaceAllString(err.Error(), `unknown key "$1"`)
	message = strings.NewReplacer("yaml: ", "", "construct errors:", "").Replace(goType.ReplaceAllString(message, "here"))
	return errors.New(strings.Join(strings.Fields(message), " "))
}

// AcceptedLines writes entries as a configuration has them.
func AcceptedLines(entries []finding.Acceptance) (string, error) {
	text, err := yaml.Dump(struct {
		Accepted []finding.Acceptance `yaml:"accepted"`
	}{entries}, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	return string(text), err
}

var (
	systems   = []build.System{build.CMake, build.Autotools, build.Meson, build.Make, build.Bare}
	checkName = regexp.MustCompile(`^[a-z][a-z-]*$`)
)

func (p Project) check(trusted bool) error {
	if p.Build.System != "" && !slices.Contains(systems, p.Build.System) {
		return fmt.Errorf("build.system is %q, but must be one of %s", p.Build.System, systems)
	}
	inside := slices.Concat([]string{p.Build.Dir}, p.Build.Headers, p.Aids())
	for _, h := range p.Harnesses {
		if h.File == "" {
			return errors.New("a harness has no file")
		}
		inside = append(inside, h.File)
	}
	for _, name := range inside {
		if name != "" && !filepath.IsLocal(name) {
			return hint.Wrap(fmt.Errorf("%s lies outside the project", name), "give paths relative to the project's root")
		}
	}
	for _, pattern := range slices.Concat(p.Functions.Include, p.Functions.Exclude) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q: %w", pattern, err)
		}
	}
	for _, pattern := range slices.Concat(p.Build.Headers, p.Aids()) {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("%q: %w", pattern, doublestar.ErrBadPattern)
		}
	}
	for _, name := range p.IgnoreChecks {
		if !checkName.MatchString(name) || slices.Contains([]string{"address", "all"}, name) {
			return fmt.Errorf("ignore_checks: %q is not a check of UBSan, such as shift", name)
		}
	}
	for _, entry := range p.Accepted {
		if strings.TrimSpace(entry.Signature) == "" || strings.TrimSpace(entry.Reason) == "" {
			return hint.Wrap(errors.New("each entry of accepted needs a signature and a reason"), "`harrow accept` prints the lines for a finding")
		}
	}
	return cmp.Or(p.Limits.Check(), p.checkReadOnly(trusted))
}

func (p Project) checkReadOnly(trusted bool) error {
	if len(p.ReadOnly) > 0 && !trusted {
		return hint.Wrap(errors.New("read_only would let the project widen its own sandbox"),
			"move it to a file of your own, and pass that with --config")
	}
	for _, name := range p.ReadOnly {
		if _, err := os.Stat(name); err != nil || !filepath.IsAbs(name) {
			return fmt.Errorf("read_only: %s is not the absolute path of something that exists", name)
		}
	}
	return nil
}
