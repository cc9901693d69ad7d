package cli_test

import (
	"archive/zip"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"harrow/internal/front/cli"
)

// TestMain puts this binary on the PATH as harrow.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"harrow": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

func TestScripts(t *testing.T) {
	t.Parallel()
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HARROW_HOME", filepath.Join(env.WorkDir, "état du home"))
			env.Setenv("XDG_CONFIG_HOME", filepath.Join(env.WorkDir, "config"))
			env.Setenv("EXAMPLE", filepath.Join(here, "..", "..", "..", "example"))
			env.Setenv("FORMATS", filepath.Join(here, "testdata", "formats"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "zip": zipFolder},
	})
}

// exits runs a command that must end with the given status: exits 2 harrow run
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// zipFolder packs a folder: zip seeds.zip seeds
func zipFolder(ts *testscript.TestScript, _ bool, args []string) {
	file, err := os.Create(ts.MkAbs(args[0]))
	ts.Check(err)
	archive := zip.NewWriter(file)
	ts.Check(errors.Join(archive.AddFS(os.DirFS(ts.MkAbs(args[1]))), archive.Close(), file.Close()))
}
