package mutator

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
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

// runtimeFiles are what c/runtime.c includes.
var runtimeFiles = []string{"mutator.h", "adapter.c", "settings.c", "chance.c", "edit.c", "grammar.c", "turns.c"}

// objectFlags hide all but the adapter's entry points, since the libraries of one afl-fuzz define
// the same names. There is no sanitizer: afl-fuzz itself has none.
var objectFlags = []string{"-O1", "-fPIC", "-fvisibility=hidden"}

// libraryFlags keep the code loaded for its signal handler.
var libraryFlags = append([]string{"-shared", "-fuse-ld=lld", "-Wl,-z,nodelete"}, objectFlags...)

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
			if err := program.link(ctx, box, tools, library.File); err != nil {
				return nil, fmt.Errorf("building the %s mutator: %w", name, err)
			}
		}
		libraries = append(libraries, library)
	}
	return libraries, nil
}

// program is everything that a mutator, or the runtime alone, is compiled from.
type program struct {
	name  Name
	files map[string][]byte
	units []string // the files that the compiler is given
}

func runtime() (program, error) {
	p := program{files: map[string][]byte{}, units: []string{"runtime.c"}}
	for _, file := range slices.Concat(runtimeFiles, p.units) {
		if err := p.add(file, "c/"+file); err != nil {
			return program{}, err
		}
	}
	return p, nil
}

func programOf(name Name) (program, error) {
	p, err := runtime()
	if err != nil {
		return program{}, err
	}
	own := "formats/" + string(name) + ".c"
	if _, general := turns[name]; general {
		own = "c/" + string(name) + ".c"
	}
	if err := p.add("chosen.c", own); err != nil {
		return program{}, fmt.Errorf("no mutator is called %q: %w", name, err)
	}
	p.name, p.units = name, append(p.units, "named.c")
	return p, p.add("named.c", "c/named.c")
}

func (p program) add(name, source string) (err error) {
	p.files[name], err = fs.ReadFile(embedded, source)
	return err
}

// digest changes with the sources, so that a newer Harrow never loads an older one's library.
func (p program) digest() string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, libraryFlags, p.files)))
}

// link builds a library. The runtime is most of its code, so that is compiled once for all in its folder.
func (p program) link(ctx context.Context, box *sandbox.Box, tools toolchain.Tools, out sandbox.File) error {
	shared, err := runtime()
	if err != nil {
		return err
	}
	object := out.Dir.File(path.Join(shared.digest(), "runtime.o"))
	if !box.Exists(object) {
		if err := shared.compile(ctx, box, tools, append([]string{"-c"}, objectFlags...), object); err != nil {
			return err
		}
	}
	if p.files["runtime.o"], err = box.ReadFile(object, maxLibrarySize); err != nil {
		return err
	}
	p.units = []string{"named.c", "runtime.o"}
	return p.compile(ctx, box, tools, libraryFlags, out)
}

func (p program) compile(ctx context.Context, box *sandbox.Box, tools toolchain.Tools, flags []string, out sandbox.File) (err error) {
	scratch, err := box.Scratch("mutator")
	if err != nil {
		return err
	}
	defer box.Discard(scratch, &err)

	built := scratch.File("built")
	args := slices.Concat([]string{tools.Clang, "-std=gnu11", fmt.Sprintf("-DMUTATOR_NAME=%q", p.name), "-o", built.Name}, flags, p.units)
	for file, content := range p.files {
		if err := box.WriteFile(scratch.File(file), content); err != nil {
			return err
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
