package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"harrow/internal/base/hint"
	"harrow/internal/base/toolchain"
	"harrow/internal/flow/report"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// app is what all commands share.
type app struct {
	stdout, stderr *os.File
	json           bool
	name           string
	parsed         bool  // the command line was understood
	writeError     error // the first on standard output; Main reports it
}

// say prints a line on standard output. Text from a project must pass report.Line or report.Printable first.
func (a *app) say(format string, args ...any) {
	_, err := fmt.Fprintf(a.stdout, format+"\n", args...)
	a.writeError = cmp.Or(a.writeError, err)
}

// warn prints a line on standard error.
func (a *app) warn(format string, args ...any) {
	_, _ = fmt.Fprintf(a.stderr, format+"\n", args...) // there is nowhere left to complain
}

// table prints aligned columns. It makes each cell printable.
func (a *app) table(rows [][]string) {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = report.Line(cell)
		}
		_, _ = io.WriteString(aligned, strings.Join(cells, "\t")+"\n") // a strings.Builder cannot fail
	}
	_ = aligned.Flush()
	for line := range strings.Lines(text.String()) {
		a.say("%s", strings.TrimRight(line, " \n"))
	}
}

func printJSON[T any](a *app, value T) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// reading runs use on the stored project that the user means. It takes no lock.
func (a *app) reading(ctx context.Context, spelling string, use func(*workspace.Workspace) error) error {
	home, err := workspace.DefaultHome()
	if err != nil {
		return err
	}
	ws, err := home.Find(ctx, spelling, a.name)
	if err != nil {
		return err
	}
	return errors.Join(use(ws), ws.Close())
}

// locking is reading with the project locked.
func (a *app) locking(ctx context.Context, spelling string, use func(*workspace.Workspace) error) error {
	return a.reading(ctx, spelling, func(ws *workspace.Workspace) error {
		if err := ws.Lock(ctx); err != nil {
			return err
		}
		return use(ws)
	})
}

// starting runs use on a project that is created if it is new, locked and equipped. Settings, if
// there are any, replace those of its last run.
func (a *app) starting(ctx context.Context, spelling string, flags machineFlags, settings *store.Settings, use func(workspace.Home, *workspace.Workspace) error) (err error) {
	machine, err := a.machine(ctx, flags)
	if err != nil {
		return err
	}
	home, err := workspace.DefaultHome()
	if err != nil {
		return err
	}
	ws, err := home.Start(ctx, spelling, a.name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ws.Close()) }()
	if err := ws.Lock(ctx); err != nil {
		return err
	}
	ws.Settings = *cmp.Or(settings, &ws.Settings)
	if err := ws.Equip(ctx, machine); err != nil {
		return err
	}
	return use(home, ws)
}

// writing is locking with the project equipped to run commands.
func (a *app) writing(ctx context.Context, spelling string, flags machineFlags, use func(context.Context, *workspace.Workspace) error) error {
	return a.locking(ctx, spelling, func(ws *workspace.Workspace) error {
		machine, err := a.machine(ctx, flags)
		if err != nil {
			return err
		}
		if err := ws.Equip(ctx, machine); err != nil {
			return err
		}
		return a.withTasks(ctx, func(ctx context.Context) error { return use(ctx, ws) })
	})
}

// machineFlags belong to every command that builds or runs a project's code.
type machineFlags struct {
	jobs                                  int
	noSandbox, buildNetwork, installTools bool
}

func (m *machineFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.IntVar(&m.jobs, "jobs", runtime.GOMAXPROCS(0), "cores for building and fuzzing")
	flags.BoolVar(&m.noSandbox, "no-sandbox", false, "run the project's code unprotected; only for a throwaway machine")
	flags.BoolVar(&m.buildNetwork, "build-network", false, "let the project's build use the network")
	flags.BoolVar(&m.installTools, "install-tools", false, "install missing tools through apt")
}

func (a *app) machine(ctx context.Context, flags machineFlags) (workspace.Machine, error) {
	if flags.jobs < 1 {
		return workspace.Machine{}, usageError("--jobs must be at least 1")
	}
	if flags.noSandbox {
		a.warn("warning: --no-sandbox runs the project's code with all your rights; use a throwaway machine without privileges")
	}
	tools, err := a.tools(ctx, flags.installTools)
	return workspace.Machine{Tools: tools, Jobs: flags.jobs, NoSandbox: flags.noSandbox, BuildNetwork: flags.buildNetwork}, err
}

func (a *app) tools(ctx context.Context, install bool) (tools toolchain.Tools, err error) {
	if install {
		tools, err = toolchain.Install(ctx, a.stderr)
	} else {
		tools, err = toolchain.Find(ctx)
	}
	if missing, ok := errors.AsType[*toolchain.MissingError](err); ok {
		err = hint.Wrap(err, "add --install-tools, or run: %s", missing.Command())
	}
	return tools, err
}

// reference spells a project for a command that the user can paste.
func (a *app) reference(spelling string) string {
	if a.name != "" {
		return shellquote.Join(spelling, "--name", a.name)
	}
	return shellquote.Join(spelling)
}
