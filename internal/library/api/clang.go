package api

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"harrow/internal/base/sandbox"
	"harrow/internal/base/toolchain"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
)

//go:embed standard.h
var standardHeaders []byte

// clang runs the compiler on a library's files.
type clang struct {
	box     *sandbox.Box
	tools   toolchain.Tools
	lib     *build.Library
	scratch sandbox.Dir

	mu          sync.Mutex
	precompiled map[string][]string // by -std option: the flags that load the standard headers
}

// job is one file to read.
type job struct {
	path, workDir string
	language      build.Language
	flags         []string
}

func (c *clang) unitJob(unit build.Unit) job {
	return job{c.box.FilePath(c.lib.Tree.Root().File(unit.File)), unit.WorkDir, unit.Language, parseFlags(unit.Flags)}
}

// headerJob includes the public headers as a harness would, followed by more source.
func (c *clang) headerJob(name, more string) (job, error) {
	var source strings.Builder
	source.WriteString("#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\n")
	for _, include := range includes(c.lib) {
		fmt.Fprintf(&source, "#include <%s>\n", include)
	}
	flags := slices.Clone(c.lib.Flags)
	for _, dir := range c.lib.IncludeDirs {
		flags = append(flags, "-I"+dir)
	}
	file := c.scratch.File(name + c.lib.Language.Extension())
	return job{c.box.FilePath(file), c.box.Path(c.scratch), c.lib.Language, flags}, c.box.WriteFile(file, []byte(source.String()+more))
}

func includes(lib *build.Library) []string {
	var names []string
	for _, header := range lib.Headers {
		if header.Include != "" {
			names = append(names, header.Include)
		}
	}
	return names
}

// parseFlags keeps the options that change how source is parsed. The others could only
// make it disagree with the precompiled headers.
func parseFlags(flags []string) []string {
	var kept []string
	for i := 0; i < len(flags); i++ {
		flag := flags[i]
		if slices.Contains([]string{"-I", "-D", "-U", "-include", "-isystem", "-iquote", "-idirafter"}, flag) && i+1 < len(flags) {
			i++
			kept = append(kept, flag, flags[i])
		} else if slices.ContainsFunc([]string{"-I", "-D", "-U", "-std=", "-i"}, func(p string) bool { return strings.HasPrefix(flag, p) }) {
			kept = append(kept, flag)
		}
	}
	return append(kept, build.SkipWideIntrinsics(flags)...)
}

func (c *clang) command(j job, args ...string) sandbox.Command {
	return sandbox.Command{
		// Assertions state preconditions, so they are read even if the build leaves them out.
		Args:    slices.Concat([]string{c.tools.Clang, "-x", string(j.language), "-w", "-ferror-limit=0", "-fno-spell-checking"}, j.flags, []string{"-UNDEBUG"}, args, []string{j.path}),
		WorkDir: j.workDir,
		Read:    append(c.lib.Mounts(), c.scratch),
	}
}

// standardLibrary precompiles the C++ standard headers. Clang leaves precompiled
// declarations out of a dump, which saves some 300 MB for each file.
func (c *clang) standardLibrary(ctx context.Context, j job) ([]string, error) {
	if j.language != build.CXX {
		return nil, nil
	}
	var std []string
	for _, flag := range j.flags {
		if strings.HasPrefix(flag, "-std=") {
			std = []string{flag}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	key := strings.Join(std, "")
	if flags, ok := c.precompiled[key]; ok {
		return flags, nil
	}
	header := c.scratch.File(fmt.Sprintf("standard%d.h", len(c.precompiled)))
	wanted, err := c.wantedHeaders()
	if err := errors.Join(err, c.box.WriteFile(header, wanted)); err != nil {
		return nil, err
	}
	source := c.box.FilePath(header)
	result, err := c.box.Run(ctx, sandbox.Command{
		Args:  slices.Concat([]string{c.tools.Clang, "-x", "c++-header", "-w", source, "-o", source + ".pch"}, std),
		Write: []sandbox.Dir{c.scratch},
	})
	if err := errors.Join(err, result.Err("clang")); err != nil {
		return nil, fmt.Errorf("precompiling the standard headers: %w", err)
	}
	c.precompiled[key] = []string{"-include-pch", source + ".pch"}
	return c.precompiled[key], nil
}

var standardInclude = regexp.MustCompile(`include\s*(<\w+>)`)

// wantedHeaders is standardHeaders, less those that the library does not include.
func (c *clang) wantedHeaders() (text []byte, err error) {
	files, err := c.box.Files(c.lib.Tree.Root(), ".")
	included := map[string]bool{}
	for _, f := range files {
		if source.IsHeader(f.Name) && !source.InExerciseFolder(f.Name) || slices.ContainsFunc(c.lib.Units, func(u build.Unit) bool { return u.File == f.Name }) {
			code, _ := c.box.ReadFile(f.File, maxSource) // a header that is missed only makes the dumps longer
			for _, match := range standardInclude.FindAllSubmatch(code, -1) {
				included[string(match[1])] = true
			}
		}
	}
	for line := range bytes.Lines(standardHeaders) {
		if match := standardInclude.FindSubmatch(line); match == nil || included[string(match[1])] {
			text = append(text, line...)
		}
	}
	return text, err
}

// syntax streams the declarations of more files that share the job's options, and then of its own, to
// visit. It calls ended after each file. Clang recovers from errors in the source, so they cost
// only the declarations that they are in.
func (c *clang) syntax(ctx context.Context, j job, more []string, visit func(scope string, declaration *node), ended func()) error {
	standard, err := c.standardLibrary(ctx, j)
	if err != nil {
		return err
	}
	j.flags = slices.Concat(standard, j.flags)
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	parsed, files := make(chan error, 1), 0
	go func() {
		err := readDump(batched(reader), func(printed string) string { return c.locate(j, printed) }, visit, func() { files++; ended() })
		_, drainErr := io.Copy(io.Discard, reader)
		parsed <- errors.Join(err, drainErr, reader.Close())
	}()
	command := c.command(j, "-fsyntax-only", "-Xclang", "-ast-dump=json")
	for _, file := range more { // the driver would start a compiler for each, which takes as long as parsing it
		command.Args = append(command.Args, "-Xclang", file)
	}
	command.Stdout = writer
	result, err := c.box.Run(ctx, command)
	if err := errors.Join(err, writer.Close()); err != nil {
		<-parsed
		return err
	}
	if err = <-parsed; err == nil && files <= len(more) {
		err = errors.New("a syntax tree is missing")
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", path.Base(j.path), errors.Join(err, result.Err("clang")))
	}
	return nil
}

const pipeSize = 1 << 20

// batchedPipe waits a moment when it has caught up. Clang writes 4 KiB at a time, and to be woken
// for each write costs more than to read it.
type batchedPipe struct {
	*os.File
	caughtUp bool
}

func batched(pipe *os.File) io.Reader {
	_, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, pipeSize) // a smaller pipe is only slower
	return &batchedPipe{File: pipe}
}

func (p *batchedPipe) Read(buffer []byte) (int, error) {
	if p.caughtUp {
		time.Sleep(2 * time.Millisecond)
	}
	n, err := p.File.Read(buffer)
	p.caughtUp = n < 32<<10
	return n, err
}

// probeFile stands for the file that Harrow wrote to include the headers.
const probeFile = "<probe>"

func (c *clang) locate(j job, printed string) string {
	if !path.IsAbs(printed) && !strings.HasPrefix(printed, "<") {
		printed = path.Join(j.workDir, printed)
	}
	if name, ok := c.lib.Relative(c.box, printed); ok {
		return name
	}
	if printed == j.path {
		return probeFile
	}
	return ""
}
