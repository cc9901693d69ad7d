// Package worker lends a machine's cores to the campaigns of a queue.
package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"

	"harrow/internal/base/toolchain"
	"harrow/internal/fuzz/parcel"
	"harrow/internal/state/queue"
)

// Options are the user's choices for a worker.
type Options struct {
	Dir       string // shared by the machine's workers
	CacheSize int64
	Cores     int
	Tools     toolchain.Tools
	Say       func(line string)
}

// Run takes rounds until ctx ends.
func Run(ctx context.Context, q *queue.Queue, options Options) (err error) {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	dir, lock, err := claim(options.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	runner, err := parcel.NewRunner(ctx, dir, options.CacheSize, options.Tools, q.Content)
	if err != nil {
		return err
	}
	return q.Serve(ctx, queue.Worker{Name: fmt.Sprint(host, ":", os.Getpid()), Cores: options.Cores, Run: runner.Run, Say: options.Say})
}

// claim locks the first folder that no other worker uses, so that one which starts again finds its cache.
func claim(parent string) (dir string, lock *flock.Flock, err error) {
	for n := 1; ; n++ {
		dir = filepath.Join(parent, strconv.Itoa(n))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", nil, err
		}
		lock = flock.New(filepath.Join(dir, "lock"))
		if locked, err := lock.TryLock(); locked || err != nil {
			return dir, lock, err
		}
	}
}
