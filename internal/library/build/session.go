package build

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"text/template"
	"time"

	"github.com/kballard/go-shellquote"

	"harrow/internal/base/hint"
	"harrow/internal/base/progress"
	"harrow/internal/base/sandbox"
	"harrow/internal/library/source"
)

//go:embed shim.sh
var shimText string

var shim = template.Must(template.New("shim").Funcs(template.FuncMap{"quote": shellquote.Join}).Parse(shimText))

// shimNames are the compilers that builds call by name, whatever CC says.
var shimNames = map[Language][]string{
	C:   {"clang", "cc", "gcc", "c89", "c99", "x86_64-linux-gnu-gcc", "aarch64-linux-gnu-gcc"},
	CXX: {"clang++", "c++", "g++", "x86_64-linux-gnu-g++", "aarch64-linux-gnu-g++"},
}

const (
	maxStepOutput = 8 << 20
	maxTextFile   = 32 << 20
)

// session is one run of a project's own build system on a fresh copy of the source.
type session struct {
	*Builder
	tree    Tree
	recipe  Recipe
	testing bool // build the tests, instead of the library alone

	limit    time.Duration
	deadline time.Time
	steps    int
	ran      [][]string // the commands that made the tree what it is
	log      bytes.Buffer
	failed   step // the first that failed and was not mended

	targets      []target // where the build system tells them
	intended     []string // the sources of the library's targets, where the build system tells them
	ofPrograms   []string // and those of its other targets
	wouldInstall []string // base names of headers, where the installation cannot be tried
	headersOnly  bool     // the library has no code outside them
}

// step is a command that ran.
type step struct {
	command string
	sandbox.Result
}

func (s *session) shims() sandbox.Dir   { return s.tree.Work.Join("shims") }
func (s *session) records() sandbox.Dir { return s.tree.Work.Join("records") }

// logFile is named after the system, so that it outlives an attempt with the next one.
func (s *session) logFile() sandbox.File {
	name := string(s.recipe.System)
	if s.testing {
		name += "-tests"
	}
	return s.tree.Work.Join("logs").File(name + ".log")
}

// path returns where commands see a file or folder of the tree.
func (s *session) path(name string) string { return s.Box.Path(s.tree.Root().Join(name)) }

// has reports whether the build's root holds the file.
func (s *session) has(name string) bool {
	return s.Box.Exists(s.tree.Root().File(path.Join(s.recipe.Dir, name)))
}

// text returns a file of the tree. All that is read this way is a clue which may be absent,
// so a file that cannot be read counts as empty.
func (s *session) text(name string) string {
	data, _ := s.Box.ReadFile(s.tree.Root().File(name), maxTextFile)
	return string(data)
}

func (s *session) allow(limit time.Duration) { s.limit, s.deadline = limit, time.Now().Add(limit) }

// begin copies the source, and puts the shims in place.
func (s *session) begin(ctx context.Context) error {
	if _, known := systems[s.recipe.System]; !known {
		return hint.Wrap(fmt.Errorf("%q is not a build system", s.recipe.System), "use cmake, meson, autotools, make, bare or script")
	}
	err := errors.Join(s.Box.Remove(s.records()), s.Box.Make(s.records()), source.Copy(s.Box, s.tree.Source, s.tree.Root()))
	if err != nil {
		return err
	}
	s.recipe.Dir = path.Clean(s.recipe.Dir)
	if files, err := s.Box.Files(s.tree.Root(), s.recipe.Dir); !filepath.IsLocal(s.recipe.Dir) || err != nil || len(files) == 0 {
		return hint.Wrap(fmt.Errorf("the project has no folder %s to build in", s.recipe.Dir), "build.dir in harrow.yaml is relative to the project's top")
	}
	s.recipe.Flags, s.recipe.Link = normalize(s.recipe.Flags, s.path(".")), normalize(s.recipe.Link, s.path("."))
	for language, names := range shimNames {
		var script bytes.Buffer
		err := shim.Execute(&script, struct {
			Compiler, Records, Language string
			Flags, Link                 []string
		}{s.plainCompiler(language), s.Box.Path(s.records()), string(language), forLanguage(language, s.recipe.Flags), s.recipe.Link})
		for _, name := range names {
			err = errors.Join(err, s.Box.WriteProgram(s.shims().File(name), script.Bytes()))
		}
		if err != nil {
			return err
		}
	}
	s.allow(cmp.Or(s.TimeLimit, defaultTimeLimit))
	// What the user's own build left in the folder must look out of date, or nothing is compiled.
	_, err = s.Box.Run(ctx, sandbox.Command{
		Args: []string{"find", ".", "-regextype", "posix-extended", "-type", "f", "-regex", `.*\.(o|lo|a|la|so(\.[0-9]+)*)`,
			"-exec", "touch", "-d", "@1", "{}", "+"},
		WorkDir: s.path("."), Write: []sandbox.Dir{s.tree.Root()},
	})
	return err
}

// attempt runs a command in the build's root, and logs it. Its failure is only a result.
func (s *session) attempt(ctx context.Context, env []string, args ...string) (step, error) {
	s.steps++
	s.ran = append(s.ran, args)
	task := progress.Begin(ctx, s.activity(env, args), 0)
	defer task.End()
	result, err := s.Box.Run(ctx, sandbox.Command{
		Args: args,
		Env: slices.Concat([]string{"PATH=" + s.Box.Path(s.shims()) + ":" + sandbox.SearchPath, "CC=clang", "CXX=clang++",
			"CCACHE_DISABLE=1", fmt.Sprintf("HARROW_STEP=%04d", s.steps)}, env),
		WorkDir: s.path(s.recipe.Dir),
		Read:    []sandbox.Dir{s.shims()},
		Write:   []sandbox.Dir{s.tree.Root(), s.records()},
		Network: s.Network,
		OnLine:  watch(task),
		Limits: sandbox.Limits{
			Time: max(time.Until(s.deadline), time.Millisecond), Output: maxStepOutput,
			Memory: int64(max(8, 2*s.jobs())) << 30, Processes: max(512, 16*s.jobs()),
		},
	})
	if result.Breach.Limit == sandbox.TimeLimit {
		result.Breach.Allowed = s.limit.String()
	}
	return s.note(args, result), err
}

// activity says what a command of the build is for.
func (s *session) activity(env, args []string) string {
	switch {
	case slices.Contains(env, configuring):
		return "configuring with " + string(s.recipe.System)
	case s.testing:
		return "building and running the project's tests"
	case slices.Contains(args, "install") || slices.Contains(args, "--install"):
		return "trying the installation"
	}
	return "building with " + string(s.recipe.System)
}

// configuring tells the shims that their compiles are only checks.
const configuring = "HARROW_CONFIGURING=1"

func (s *session) note(args []string, result sandbox.Result) step {
	done := step{shellquote.Join(args...), result}
	fmt.Fprintf(&s.log, "$ %s\n%s[status %d after %.1f s]\n\n", done.command, result.Output, result.ExitCode, result.Duration.Seconds())
	return done
}

// run is attempt for a step that may fail in part: the objects decide later. Only passing a
// limit ends the build.
func (s *session) run(ctx context.Context, args ...string) (step, error) {
	done, err := s.attempt(ctx, nil, args...)
	if err == nil && done.Breach.Limit != "" {
		return done, s.fail(done, "")
	}
	s.remember(done)
	return done, err
}

func (s *session) remember(done step) {
	if !done.OK() && s.failed.command == "" {
		s.failed = done
	}
}

// configure runs a step that must succeed, and whose compiles are only checks.
func (s *session) configure(ctx context.Context, args ...string) error {
	done, err := s.attempt(ctx, []string{configuring}, args...)
	if err == nil && !done.OK() {
		return s.fail(done, "it could not be configured")
	}
	return err
}

// end saves the log, and adds a failure to *err. It is meant to be deferred.
func (s *session) end(err *error) {
	if failure := s.Box.WriteFile(s.logFile(), s.log.Bytes()); failure != nil {
		*err = errors.Join(*err, failure)
	}
}
