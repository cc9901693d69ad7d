package cli

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"harrow/internal/base/progress"
	"harrow/internal/flow/report"
)

// quietTime is how long work may go on without a line about it.
const quietTime = 5 * time.Second

// tasks follows the slow work that is under way.
type tasks struct {
	mutex   sync.Mutex
	running []task // oldest first
}

type task struct {
	progress.Report
	began time.Time
}

func (t *tasks) listen(r progress.Report) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch i := slices.IndexFunc(t.running, func(known task) bool { return known.What == r.What }); {
	case i < 0 && !r.Ended:
		t.running = append(t.running, task{r, time.Now()})
	case i < 0:
	case r.Ended:
		t.running = slices.Delete(t.running, i, i+1)
	default:
		t.running[i].Report = r
	}
}

// text describes the newest task, which the others wait for. It is empty if there is none.
func (t *tasks) text(now time.Time) string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if len(t.running) == 0 {
		return ""
	}
	newest := t.running[len(t.running)-1]
	text := newest.What
	if newest.Total > 0 {
		text += fmt.Sprintf(": %d of %d", newest.Done, newest.Total)
	} else if newest.Done > 0 {
		text += fmt.Sprintf(": %d so far", newest.Done)
	}
	text += ", " + seconds(now.Sub(newest.began).Seconds())
	if newest.WaitsFor != "" {
		text += fmt.Sprintf(", waiting for %.100s", newest.WaitsFor)
	}
	return report.Line(text)
}

// withTasks runs work, and says every few seconds what it is busy with.
func (a *app) withTasks(ctx context.Context, work func(context.Context) error) error {
	var t tasks
	done := make(chan error)
	go func() { done <- work(progress.With(ctx, t.listen)) }()
	ticker := time.NewTicker(quietTime)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			return err
		case now := <-ticker.C:
			if text := t.text(now); text != "" {
				a.warn("%s", text)
			}
		}
	}
}
