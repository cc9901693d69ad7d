package source

import (
	"runtime"
	"sync"
	"testing"
	"time"
)

// Each sandboxed command ends the thread that it was started from.
func TestGitOutlivesThreadsThatEnd(t *testing.T) {
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(200 * time.Microsecond) {
			go runtime.LockOSThread()
		}
	}()
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for range 6 {
				if _, err := (hostGit{dir: t.TempDir()}).run(t.Context(), "-c", "alias.wait=!sleep 0.05", "wait"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
}
