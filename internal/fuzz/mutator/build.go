package mutator

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"harrow/internal/base/sandbox"
	"harrow/internal/base/toolchain"
)

// Library is a mutator built as a shared object for afl-fuzz.
type Library struct {
	Name Name         `json:"name"`
	File sandbox.File `json:"file"`
}

const maxLibrarySize = 16 << 20

// runtimeFiles are linked into every mutator.
var runtimeFiles = []string{"adapter.c", "settings.c", "chance.c", "edit.c", "grammar.c"}

// libraryFlags hide all but the adapter's entry points, since the libraries of one afl-fuzz
// define the same names, and keep the code loaded for its signal handler. There is no
// sanitizer: afl-fuzz itself has none.
var libraryFlags = []string{"-O1", "-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-z,nodelete"}

// Build returns the named mutators as files of dir, and compiles those that it does not find
// there. They depend on no harness. It is safe to call concurrently.
func Build(ctx context.Context, box *sandbox.Box, tools toolchain.Tools, dir sandbox.Dir, names []Name) ([]Library, error) {
	var libraries []Library
	for _, name := range names {
		program, err := programOf(name)
		if err != nil {
			return nil, err
		}
		library := Library{name, dir.File(path.Join(program.digest(), string(name)+".so"))}
		if !box.Exists(library.File) {
			if err := program.compile(ctx, box, tools, libraryFlags, library.File); err != nil {
				return nil, fmt.Errorf("building the %s mutator: %w", name, err)
			}
		}
		libraries = append(libraries, library)
	}
	return libraries, nil
}

// program is everything that one mutator is compiled from.
type program struct {
	name  Name
	files map[string][]byte
}

func programOf(name Name) (program, error) {
	own := "formats/" + string(name) + ".c"
	if _, general := defaultShares[name]; general {
		own = "c/" + string(name) + ".c"
	}
	wanted := []string{own, "c/mutator.h"}
	for _, file := range runtimeFiles {
		wanted = append(wanted, "c/"+file)
	}
	p := program{name, map[string][]byte{}}
	for _, file := range wanted {
		text, err := fs.ReadFile(embedded, file)
		if err != nil {
			return program{}, fmt.Errorf("no mutator is called %q: %w", name, err)
		}
		p.files[path.Base(file)] = text
	}
	return p, nil
}

// digest changes with the sources, so that a newer Harrow never loads an older one's library.
func (p program) digest() string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, libraryFlags, p.files)))
}

func (p program) compile(ctx context.Context, box *sandbox.Box, tools toolchain.Tools, flags []string, out sandbox.File) (err error) {
	scratch, err := box.Scratch("mutator")
	if err != nil {
		return err
	}
	defer box.Discard(scratch, &err)

	built := scratch.File("built")
	args := slices.Concat([]string{tools.Clang, "-std=gnu11", fmt.Sprintf("-DMUTATOR_NAME=%q", p.name), "-o", built.Name}, flags)
	for _, file := range slices.Sorted(maps.Keys(p.files)) {
		if err := box.WriteFile(scratch.File(file), p.files[file]); err != nil {
			return err
		}
		if path.Ext(file) == ".c" {
			args = append(args, file)
		}
	}
	result, err := box.Run(ctx, sandbox.Command{Args: args, WorkDir: box.Path(scratch), Write: []sandbox.Dir{scratch}})
	if err != nil {
		return err
	}
	if err := result.Err("clang"); err != nil {
		return err
	}
	binary, err := box.ReadFile(built, maxLibrarySize)
	if err != nil {
		return err
	}
	return box.WriteProgram(out, binary)
}
