package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/library/build"
)

// generate runs a program in an empty folder of the sandbox, and returns the files that it leaves there.
func (d *desk) generate(ctx context.Context, program string) (payloads [][]byte, err error) {
	box := d.ws.Box
	if !box.Protects() {
		return nil, hint.Wrap(errors.New("no generator is run with --no-sandbox"), "give the seeds as text or hex")
	}
	dir, err := box.Scratch("generator")
	if err != nil {
		return nil, err
	}
	defer box.Discard(dir, &err)
	code, seeds := dir.Join("code"), dir.Join("seeds")
	args, err := d.readyGenerator(ctx, program, code)
	if err != nil {
		return nil, err
	}
	root, err := d.sourceRoot(ctx)
	if err != nil {
		return nil, err
	}
	result, err := box.Run(ctx, sandbox.Command{
		Args: args, WorkDir: box.Path(seeds), Env: []string{"SRC=" + box.Path(root), "LLVM_PROFILE_FILE=/dev/null"},
		Read: []sandbox.Dir{root, code}, Write: []sandbox.Dir{seeds},
		Limits: sandbox.Limits{Time: time.Minute, Memory: 2 << 30, Disk: 8 * maxInputBytes, Output: maxOutput / 4},
	})
	if err != nil {
		return nil, err
	}
	if !result.OK() {
		d.say("%s", strings.TrimRight(result.Output, "\n"))
		result.Output = "" // it has been said
		return nil, result.Err("the generator")
	}
	if payloads, err = d.readFiles(seeds, "."); len(payloads) == 0 && err == nil {
		return nil, hint.Wrap(errors.New("the generator wrote no file"), "have it write each seed to a file of its working folder")
	}
	d.say("The generator wrote %d files.", len(payloads))
	return payloads, err
}

// readyGenerator returns the command that runs a script, or a program that it links with the library.
func (d *desk) readyGenerator(ctx context.Context, program string, dir sandbox.Dir) ([]string, error) {
	box := d.ws.Box
	if rest, isScript := strings.CutPrefix(strings.TrimSpace(program), "#!"); isScript {
		interpreter, _, _ := strings.Cut(rest, "\n")
		script := dir.File("generator")
		return append(strings.Fields(interpreter), box.FilePath(script)), box.WriteFile(script, []byte(program))
	}
	index, err := d.ws.Index(ctx)
	if err != nil {
		return nil, err
	}
	library, err := d.ws.Library(ctx)
	if err != nil {
		return nil, err
	}
	source, binary := build.Source{File: dir.File("generator" + index.Language.Extension()), Flags: index.Flags}, dir.File("generator")
	err = library.LinkOnce(ctx, build.Coverage, binary, func() ([]build.Source, error) { // the variant that has no sanitizer
		return []build.Source{source}, box.WriteFile(source.File, []byte(program))
	})
	if failed, ok := errors.AsType[*build.CompileError](err); ok {
		d.say("%s", failed.Log)
		return nil, hint.Wrap(fmt.Errorf("the generator does not build as %s", index.Language), "a script must begin with #!, such as #!/usr/bin/env python3")
	}
	return []string{box.FilePath(binary)}, err
}
