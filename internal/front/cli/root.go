// Package cli is Harrow's command line. It wires the packages together, and is the one place
// where errors become messages and exit statuses.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"harrow/internal/base/hint"
	"harrow/internal/flow/report"
	"harrow/internal/state/store"
)

// The exit statuses. Programs rely on them.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitFindings    = 3
	exitInterrupted = 130
)

// statusError is an error with an exit status other than exitFailed.
type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

func usageError(format string, args ...any) error {
	return statusError{fmt.Errorf(format, args...), exitUsage}
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "harrow",
		Short: "Fuzz a C or C++ project, and get a report for each bug",
		Long: "Harrow builds a C or C++ project, writes harnesses for it, fuzzes them with AFL++ in a sandbox,\n" +
			"and writes a report for each bug.\n\nSOURCE is a folder, a git URL, or owner/repo on GitHub. It also names the project in later commands.",
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(*cobra.Command, []string) { a.parsed = true },
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON alone on standard output")
	root.PersistentFlags().StringVar(&a.name, "name", "", "the project's `name`, instead of its folder's or repository's")
	root.AddCommand(
		a.runCommand(),
		a.workerCommand(),
		a.statusCommand(),
		a.findingsCommand(),
		a.importCommand(),
		a.recheckCommand(),
		a.reproCommand(),
		a.bisectCommand(),
		a.verifyPatchCommand(),
		a.acceptCommand(),
		a.markCommand(),
		a.bundleCommand(),
		a.apiCommand(),
		a.coverageCommand(),
		a.exportCommand(),
		a.dashboardCommand(),
		a.mcpCommand(),
		a.toolCommand(),
		a.doctorCommand(),
		a.cleanCommand(),
		a.removeCommand(),
		a.versionCommand(),
	)
	return root
}

// Main runs the command line and returns its exit status.
func Main(args []string) int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		err = a.writeError
	}
	status := exitFailed
	if e, ok := errors.AsType[statusError](err); ok {
		status = e.status
	}
	switch {
	case err == nil:
		return exitDone
	case ctx.Err() != nil:
		status, err = exitInterrupted, errors.New("interrupted")
		if command.Name() == "run" {
			err = hint.Wrap(err, "what was found is kept; the same command resumes")
		}
	case (!a.parsed || status == exitUsage) && hint.Of(err) == "":
		status, err = exitUsage, hint.Wrap(err, "see `%s --help`", command.CommandPath())
	case store.DiskFull(err):
		err = hint.Wrap(fmt.Errorf("the disk is full: %w", err), "make room, perhaps with `harrow clean`; nothing stored is lost, and the same command resumes")
	}
	a.warn("harrow: %s", strings.TrimSpace(report.Printable(err.Error())))
	if cure := hint.Of(err); cure != "" {
		a.warn("hint: %s", strings.ReplaceAll(report.Printable(cure), "\n", "\n      "))
	}
	return status
}
