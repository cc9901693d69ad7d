// Package progress lets slow work say how far it is. The listener travels in the context, so
// the packages in between know nothing of it, and work that has none reports to nobody.
package progress

import (
	"context"
	"slices"
	"sync"
)

// Report is the state of one task. Tasks that run at the same time differ in What.
type Report struct {
	What     string // such as "compiling for coverage"
	Done     int
	Total    int    // 0 while it is unknown
	WaitsFor string // the file or command that has been running longest, if any
	Ended    bool   // set in a task's last report, whether or not it succeeded
}

type listenerKey struct{}

// With returns a context whose tasks report every change to listen. Several tasks may call it
// at once, and it must return quickly.
func With(ctx context.Context, listen func(Report)) context.Context {
	return context.WithValue(ctx, listenerKey{}, listen)
}

// Task is a piece of slow work. It is safe for concurrent use.
type Task struct {
	listen func(Report)

	mutex   sync.Mutex
	report  Report
	running []string
}

// Begin announces a task of total parts. Pair it with a deferred [Task.End].
func Begin(ctx context.Context, what string, total int) *Task {
	listen, _ := ctx.Value(listenerKey{}).(func(Report))
	t := &Task{listen: listen}
	t.change(func() { t.report = Report{What: what, Total: total} })
	return t
}

// Part notes that work on the named part has begun. Calling finish counts it as done.
func (t *Task) Part(name string) (finish func()) {
	t.change(func() { t.running = append(t.running, name) })
	return func() {
		t.change(func() {
			if i := slices.Index(t.running, name); i >= 0 {
				t.running = slices.Delete(t.running, i, i+1)
			}
			t.report.Done++
		})
	}
}

// Set is for a task whose parts another program counts.
func (t *Task) Set(done, total int, waitsFor string) {
	t.change(func() { t.report.Done, t.report.Total, t.running = done, total, []string{waitsFor} })
}

// End makes the last report.
func (t *Task) End() { t.change(func() { t.report.Ended, t.running = true, nil }) }

func (t *Task) change(apply func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	before := t.report
	apply()
	if t.report.WaitsFor = ""; len(t.running) > 0 {
		t.report.WaitsFor = t.running[0]
	}
	if t.listen != nil && !before.Ended && t.report != before {
		t.listen(t.report)
	}
}
