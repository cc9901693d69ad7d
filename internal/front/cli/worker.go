package cli

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"harrow/internal/base/toolchain"
	"harrow/internal/flow/report"
	"harrow/internal/flow/worker"
	"harrow/internal/state/queue"
	"harrow/internal/state/workspace"
)

type workerFlags struct {
	machine          machineFlags
	queue, cacheSize string
}

// mostWorkerJobs is River's limit for one queue.
const mostWorkerJobs = 10_000

func (a *app) workerCommand() *cobra.Command {
	var f workerFlags
	command := &cobra.Command{
		Use:   "worker --queue URL",
		Short: "Fuzz for the campaigns of a queue",
		Long: "Take rounds from a PostgreSQL database, and run them in the sandbox, until stopped.\n" +
			"`harrow run --queue URL` hands them out. The password may come from PGPASSWORD or ~/.pgpass.",
		Example: "  harrow worker --queue postgres://harrow@db.example.org/harrow --jobs 8",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // it is not quoted, since it may hold a password
				return errors.New("worker takes no argument; the URL goes after --queue")
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error { return a.work(command.Context(), f) },
	}
	flags := command.Flags()
	flags.StringVar(&f.queue, "queue", "", "the `URL` of the PostgreSQL database")
	flags.IntVar(&f.machine.jobs, "jobs", runtime.GOMAXPROCS(0), "rounds to run at a time, each on a core")
	flags.StringVar(&f.cacheSize, "cache-size", "4GiB", "the `size` of the binaries and inputs to keep between rounds")
	flags.BoolVar(&f.machine.installTools, "install-tools", false, "install missing tools through apt")
	return command
}

func (a *app) work(ctx context.Context, f workerFlags) error {
	cacheSize, err := humanize.ParseBytes(f.cacheSize)
	switch {
	case f.queue == "":
		return usageError("--queue is missing")
	case err != nil || cacheSize > math.MaxInt64:
		return usageError("--cache-size is %q, but must be a size such as 500MB or 4GiB", f.cacheSize)
	case f.machine.jobs > mostWorkerJobs:
		return usageError("--jobs must be at most %d", mostWorkerJobs)
	}
	machine, err := a.machine(ctx, f.machine)
	if err != nil {
		return err
	}
	home, err := workspace.DefaultHome()
	if err != nil {
		return err
	}
	q, err := openQueue(ctx, f.queue, machine.Tools)
	if err != nil {
		return err
	}
	defer q.Close()
	return worker.Run(ctx, q, worker.Options{
		Dir: filepath.Join(string(home), ".workers"), CacheSize: int64(cacheSize), Cores: machine.Jobs, Tools: machine.Tools,
		Say: func(line string) { a.warn("%s", report.Line(line)) },
	})
}

func openQueue(ctx context.Context, url string, tools toolchain.Tools) (*queue.Queue, error) {
	q, err := queue.Open(ctx, url, queue.PlatformOf(version(), tools))
	if errors.Is(err, queue.ErrURL) {
		err = statusError{err, exitUsage}
	}
	return q, err
}
