package queue

import (
	"fmt"
	"runtime"

	"harrow/internal/base/toolchain"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/parcel"
)

// Platform says in words all that a worker and a campaign must have in common.
type Platform string

// PlatformOf returns this machine's.
func PlatformOf(version string, tools toolchain.Tools) Platform {
	return Platform(fmt.Sprintf("Harrow %s (job format %d) on %s with AFL++ %s and LLVM %s", version, parcel.Format, runtime.GOARCH, tools.AFL, tools.LLVM))
}

// queue is the River queue of the platform's rounds, so that no worker ever takes one that it cannot run.
func (p Platform) queue() string { return "rounds-" + corpus.Name([]byte(p)) }
