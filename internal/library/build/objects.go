package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/progress"
	"harrow/internal/base/sandbox"
)

// symbols are the global names of an object or a library.
type symbols struct{ strong, weak, undefined []string }

func (s symbols) defined() []string { return slices.Concat(s.strong, s.weak) }

// object is a compile that succeeded.
type object struct {
	compile
	symbols
}

func (o *object) hasMain() bool { return slices.Contains(o.strong, "main") }

// recordingFlags are those with which the shims compile.
var recordingFlags = []string{"-w", "-Wno-everything", "-O0", "-g0"}

func (r *recording) compileCommand(c compile, output string) []string {
	return slices.Concat([]string{r.Tools.Clang}, c.Flags, recordingFlags, []string{"-x", string(c.Language), "-c", r.path(c.File), "-o", output})
}

// compileMissing makes the objects that the build did not leave behind, and marks the
// compiles that fail.
func (r *recording) compileMissing(ctx context.Context, compiles []compile) error {
	commands, results := make([][]string, len(compiles)), make([]sandbox.Result, len(compiles))
	var missing []int
	for i, c := range compiles {
		if name, inside := r.Box.Within(r.tree.Root(), c.output); !c.failed && (!inside || !r.Box.Exists(r.tree.Root().File(name))) {
			missing = append(missing, i)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	task := progress.Begin(ctx, "compiling the sources", len(missing))
	defer task.End()
	err := r.each(ctx, len(missing), func(ctx context.Context, n int) (err error) {
		i := missing[n]
		c, list := &compiles[i], r.scratch.File(fmt.Sprint(i, includesSuffix))
		defer task.Part(printable(c.File))()
		c.output = r.Box.FilePath(r.scratch.File(fmt.Sprintf("%d.o", i)))
		commands[i] = r.compileCommand(*c, c.output)
		results[i], err = r.tool(ctx, sandbox.Command{
			Args: commands[i], WorkDir: c.WorkDir, Env: []string{"CC_PRINT_HEADERS=1", "CC_PRINT_HEADERS_FILE=" + r.Box.FilePath(list)},
		})
		includes, readErr := r.Box.ReadFile(list, maxTextFile)
		c.failed, c.includes = !results[i].OK(), string(includes)
		return errors.Join(err, ignoreMissing(readErr))
	})
	for i, command := range commands {
		if command != nil {
			r.remember(r.note(command, results[i]))
		}
	}
	return err
}

// nmLine is FILE: NAME TYPE or ARCHIVE[MEMBER]: NAME TYPE. A version may follow the name.
var nmLine = regexp.MustCompile(`^(.*?)(?:\[[^/]*\])?: ([^\s@]+)\S* (\w)`)

// readSymbols lists the symbols of files, by their absolute paths. A file that nm cannot read has none.
func (r *recording) readSymbols(ctx context.Context, files []string, options ...string) (map[string]symbols, error) {
	const filesPerRun = 500
	table := map[string]symbols{}
	for chunk := range slices.Chunk(files, filesPerRun) {
		var listing bytes.Buffer
		args := slices.Concat([]string{r.Tools.Nm, "--extern-only", "--print-file-name", "--portability"}, options, chunk)
		if _, err := r.tool(ctx, sandbox.Command{Args: args, Stdout: &listing}); err != nil {
			return nil, err
		}
		for line := range strings.Lines(listing.String()) {
			match := nmLine.FindStringSubmatch(line)
			if match == nil {
				continue
			}
			s := table[match[1]]
			switch name := match[2]; match[3] {
			case "U":
				s.undefined = append(s.undefined, name)
			case "W", "V", "C", "u":
				s.weak = append(s.weak, name)
			case "w", "v": // wanted, but not needed
			default:
				s.strong = append(s.strong, name)
			}
			table[match[1]] = s
		}
	}
	return table, nil
}

// selection is a set of objects that can be linked together.
type selection struct {
	objects []*object
	defined map[string]bool // true for a strong definition
}

// add takes the object, unless it defines something again, as the same file compiled for a
// second library or program does.
func (s *selection) add(o *object) {
	again := func(other *object) bool { return other == o || other.File == o.File && len(o.strong) == 0 }
	if slices.ContainsFunc(o.strong, func(name string) bool { return s.defined[name] }) || slices.ContainsFunc(s.objects, again) {
		return
	}
	s.objects = append(s.objects, o)
	for _, name := range o.weak {
		if !s.defined[name] {
			s.defined[name] = false
		}
	}
	for _, name := range o.strong {
		s.defined[name] = true
	}
}

// gather returns the roots, and what a linker would take from the pool to complete them.
func gather(roots, pool []*object) []*object {
	s := selection{defined: map[string]bool{}}
	for _, o := range roots {
		s.add(o)
	}
	providers := map[string][]*object{}
	for _, o := range pool {
		for _, name := range o.defined() {
			providers[name] = append(providers[name], o)
		}
	}
	for i := 0; i < len(s.objects); i++ {
		for _, name := range s.objects[i].undefined {
			for _, provider := range providers[name] {
				if _, defined := s.defined[name]; !defined {
					s.add(provider)
				}
			}
		}
	}
	return s.objects
}
