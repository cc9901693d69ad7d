package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// The files that are locked while a process writes to the project, and while it does so for a campaign.
const (
	writerLock   = "lock"
	campaignLock = "campaign.lock"
)

// beat is how often a campaign's time is stored, and so how much of it a kill can lose.
const beat = time.Second

// attendance is this process's running of a campaign.
type attendance struct {
	lock          *flock.Flock
	stop, stopped chan struct{}
}

// Attend shows readers that the lock is held for a campaign, and counts the time towards that, both until Close.
func (ws *Workspace) Attend(ctx context.Context) error {
	if ws.attendance != nil {
		return nil
	}
	a := &attendance{flock.New(filepath.Join(ws.Dir, campaignLock)), make(chan struct{}), make(chan struct{})}
	if _, err := a.lock.TryLockContext(ctx, 5*time.Millisecond); err != nil { // only a reader can have it, for an instant
		return err
	}
	ws.attendance = a
	go func() {
		defer close(a.stopped)
		for last, stopping := time.Now(), false; !stopping; {
			select {
			case <-a.stop:
				stopping = true
			case <-time.After(beat):
			}
			passed := min(time.Since(last), 10*beat) // or else the process was suspended
			last = time.Now()
			_ = ws.Store.AddCampaignTime(context.WithoutCancel(ctx), passed.Seconds()) // the campaign meets any trouble with the database too
		}
	}()
	return nil
}

func (a *attendance) end() error {
	close(a.stop)
	<-a.stopped
	return a.lock.Close()
}

// Activity is what a writer is doing with a project.
type Activity int

// The activities.
const (
	Idle        Activity = iota
	Campaigning          // running a campaign
	Tending              // any other command that writes, such as a recheck
)

// Activity looks at the project's locks.
func (ws *Workspace) Activity() (Activity, error) {
	if held, err := ws.held(campaignLock); held || err != nil {
		return Campaigning, err
	}
	if held, err := ws.held(writerLock); held || err != nil {
		return Tending, err
	}
	return Idle, nil
}

// LastLocked returns when a writer last took the project, which shows one that came and went between two looks. It is zero if none has.
func (ws *Workspace) LastLocked() time.Time {
	info, err := os.Stat(filepath.Join(ws.Dir, writerLock))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (ws *Workspace) held(name string) (bool, error) {
	probe := flock.New(filepath.Join(ws.Dir, name), flock.SetFlag(os.O_RDONLY)) // creating it could keep the folder from being deleted
	free, err := probe.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !free, errors.Join(err, probe.Close())
}
