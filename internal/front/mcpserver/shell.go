package mcpserver

import (
	"context"
	"errors"
	"strings"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/flow/agent"
	"harrow/internal/flow/campaign"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/state/workspace"
)

// shellDir is the only folder that the shell can write.
func (d *desk) shellDir() sandbox.Dir { return d.dir.Join("shell") }

// sourceRoot is the project as a command sees it: with the generated files too, once it is built.
func (d *desk) sourceRoot(ctx context.Context) (sandbox.Dir, error) {
	if current, err := d.ws.Built(ctx); !current || err != nil {
		return workspace.SourceDir, err
	}
	return workspace.Tree.Root(), nil
}

type shellInput struct {
	Command string `json:"command" jsonschema:"a script for sh"`
}

func (d *desk) runShell(ctx context.Context, in shellInput) error {
	box := d.ws.Box
	if !box.Protects() {
		return errors.New("there is no shell with --no-sandbox")
	}
	root, err := d.sourceRoot(ctx)
	if err != nil {
		return err
	}
	harnesses, findings := harness.Dir(""), finding.ID(0).Dir().Join("..")
	if err := errors.Join(box.Make(harnesses), box.Make(findings)); err != nil {
		return err
	}
	result, err := box.Run(ctx, sandbox.Command{
		Args: []string{"sh", "-c", in.Command}, WorkDir: box.Path(d.shellDir()),
		Env:  []string{"SRC=" + box.Path(root), "HARNESSES=" + box.Path(harnesses), "FINDINGS=" + box.Path(findings)},
		Read: []sandbox.Dir{root, harnesses, findings}, Write: []sandbox.Dir{d.shellDir()},
		Limits: sandbox.Limits{Time: 2 * time.Minute, Memory: 2 << 30, Disk: 1 << 30, Output: maxOutput / 2},
	})
	if err != nil {
		return err
	}
	d.say("%s", strings.TrimRight(result.Output, "\n"))
	result.Output = "" // it has been said
	return result.Err("the command")
}

type buildInput struct {
	System   build.System `json:"system"`
	Dir      string       `json:"dir,omitempty" jsonschema:"the build's root inside the project"`
	Options  []string     `json:"options,omitempty" jsonschema:"for the configure step"`
	Commands []string     `json:"commands,omitempty" jsonschema:"for the system script: shell commands that compile with $CC and $CXX"`
	Flags    []string     `json:"flags,omitempty" jsonschema:"added to every compile"`
	Link     []string     `json:"link,omitempty" jsonschema:"added to every link"`
	Headers  []string     `json:"headers,omitempty" jsonschema:"the public headers, if those found are wrong"`
}

func (d *desk) tryBuild(ctx context.Context, in buildInput) (err error) {
	for _, name := range append([]string{in.Dir}, in.Headers...) {
		if _, err := inProject(name); err != nil {
			return err
		}
	}
	dir, err := d.ws.Box.Scratch("build")
	if err != nil {
		return err
	}
	defer d.ws.Box.Discard(dir, &err)
	recipe := build.Recipe(in)
	library, err := d.ws.Builder().Record(ctx, build.Tree{Source: workspace.SourceDir, Work: dir}, recipe)
	if err != nil {
		d.sayBuildLog(err)
		return errors.New(err.Error()) // without the hint, which is the user's
	}
	var units, headers []string
	for _, unit := range library.Units {
		units = append(units, unit.File)
	}
	for _, header := range library.Headers {
		headers = append(headers, header.File)
	}
	d.say("It builds a library of %d files: %.3000s\nPublic headers: %.2000s", len(units), strings.Join(units, " "), strings.Join(headers, " "))
	return d.handIn(ctx, agent.Submission{Recipe: &recipe}, func(c *campaign.Campaign) error {
		if err := d.ws.Build(ctx, recipe, nil); err != nil {
			return err
		}
		return d.prepare(ctx, c)
	})
}

func (d *desk) sayBuildLog(err error) {
	if failed, ok := errors.AsType[*build.Error](err); ok {
		d.say("%s\n%s", failed.Command, failed.Tail)
	}
}
