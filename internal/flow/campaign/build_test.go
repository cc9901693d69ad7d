package campaign

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"harrow/internal/flow/rules"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/state/workspace"
	"harrow/internal/testbed"
	"harrow/internal/testbed/staged"
)

func TestAFallbackStaysOneUntilItsCauseIsGone(t *testing.T) {
	ctx, folder, home := t.Context(), t.TempDir(), workspace.Home(t.TempDir())
	tool := filepath.Join(t.TempDir(), "tool") // stands for what the machine lacks
	write := func(name, text string) {
		staged.Must(t, errors.Join(os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700), os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600)))
	}
	write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nif(NOT EXISTS \""+tool+"\")\nmessage(FATAL_ERROR lacking)\nendif()\n"+
		"project(t C)\nadd_library(t part/a.c b.c)\n")
	write("part/Makefile", "liba.a: a.o\n\tar rc $@ $^\n")
	write("part/a.c", "int a(void) { return 1; }\n")
	write("b.c", "int b(void) { return 2; }\n")
	write("t.h", "int a(void);\nint b(void);\n")

	session := func(do func(*workspace.Workspace)) {
		ws, err := home.Start(ctx, folder, "")
		staged.Must(t, err)
		defer func() { staged.Must(t, ws.Close()) }()
		staged.Must(t, ws.Lock(ctx))
		staged.Must(t, ws.Equip(ctx, workspace.Machine{Tools: testbed.Tools(t), Jobs: 1, NoSandbox: true}))
		staged.Must(t, ws.Fetch(ctx))
		do(ws)
	}
	var lastKey string
	run := func(step string, complete, changed bool) {
		session(func(ws *workspace.Workspace) {
			rebuilt, err := ensureBuilt(ctx, ws, rules.New(ws))
			staged.Must(t, err)
			library, err := ws.Library(ctx)
			staged.Must(t, err)
			current, err := ws.Built(ctx)
			staged.Must(t, err)
			program := built.ProgramsDir(workspace.Tree).File("program")
			if library.Complete() != complete || rebuilt != changed || (library.Key != lastKey) != changed || ws.Box.Exists(program) == changed ||
				library.Key != ws.BuildKey() || !current {
				t.Fatalf("%s: complete %t, rebuilt %t, key %s after %s, program kept %t", step, library.Complete(), rebuilt, library.Key, lastKey, ws.Box.Exists(program))
			}
			lastKey = library.Key
			staged.Must(t, ws.Box.WriteFile(program, nil))
		})
	}
	run("at first", false, true)
	write("README", "")
	run("after a commit", false, true)
	run("with nothing changed", false, false)
	staged.Must(t, os.WriteFile(tool, nil, 0o600))
	run("after the cure", true, true)
	staged.Must(t, os.Remove(tool))
	run("once it is complete", true, false)

	write("README", "more")
	session(func(ws *workspace.Workspace) {
		if failure, ok := errors.AsType[*build.Error](Rebuild(ctx, ws, rules.New(ws))); !ok || failure.System != build.CMake {
			t.Errorf("a recheck with a broken build gave %v", failure)
		}
	})
}
