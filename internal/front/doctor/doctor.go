// Package doctor proves the toolchain, by taking a tiny library with a planted bug through a campaign,
// and the models, by one tool call each.
package doctor

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/flow/campaign"
	"harrow/internal/flow/report"
	"harrow/internal/flow/rules"
	"harrow/internal/state/workspace"
)

//go:embed planted
var planted embed.FS

// Check is one thing that was tried.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Cure   string `json:"cure,omitempty"`
}

// Checked describes a step by its error, or else by detail.
func Checked(name, detail string, err error) Check {
	if err != nil {
		return Check{Name: name, Detail: err.Error(), Cure: hint.Of(err)}
	}
	return Check{Name: name, OK: true, Detail: detail}
}

// Examine runs the checks in order, up to the first that fails, in a temporary home.
func Examine(ctx context.Context, machine workspace.Machine) (checks []Check, err error) {
	dir, err := os.MkdirTemp("", "harrow-doctor-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.CopyFS(dir, planted); err != nil {
		return nil, err
	}
	ws, err := workspace.Home(filepath.Join(dir, "home")).Start(ctx, filepath.Join(dir, "planted"), "")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, ws.Close()) }()

	steps := []struct {
		name string
		run  func(context.Context, *workspace.Workspace) (string, error)
	}{
		{"sandbox", func(ctx context.Context, ws *workspace.Workspace) (string, error) {
			if machine.NoSandbox {
				return "turned off", ws.Equip(ctx, machine)
			}
			return "commands start in their own namespaces", ws.Equip(ctx, machine)
		}},
		{"fuzzing", fuzz}, {"coverage", coverage}, {"triage", triage},
	}
	for _, step := range steps {
		detail, err := step.run(ctx, ws)
		if checks = append(checks, Checked(step.name, detail, err)); err != nil {
			break
		}
	}
	return checks, ctx.Err()
}

func fuzz(ctx context.Context, ws *workspace.Workspace) (string, error) {
	limits := campaign.DefaultLimits()
	limits.FuzzTime = 3 * time.Second
	if err := campaign.Run(ctx, ws, campaign.Options{Planner: rules.New(ws), Limits: limits, Jobs: 1}); err != nil {
		return "", err
	}
	status, err := ws.Status(ctx)
	if err == nil && status.Progress.Execs == 0 {
		err = hint.Wrap(errors.New("afl-fuzz ran no input"), "install afl++ and clang from the same distribution")
	}
	return fmt.Sprintf("%.0f executions a second", float64(status.Progress.Execs)/status.Progress.Seconds), err
}

func coverage(ctx context.Context, ws *workspace.Workspace) (string, error) {
	status, err := ws.Status(ctx)
	if err == nil && status.Coverage.Branches == 0 {
		err = hint.Wrap(errors.New("llvm-cov counts no branch"), "install llvm-%s, to match clang", ws.Tools.LLVM)
	}
	return fmt.Sprintf("%d of %d branches", status.Coverage.Branches, status.Coverage.BranchesTotal), err
}

func triage(ctx context.Context, ws *workspace.Workspace) (string, error) {
	rows, err := report.Findings(ctx, ws)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(rows, func(r report.Row) bool { return r.Class == sanitizer.HeapOverflow })
	switch {
	case i < 0:
		return "", hint.Wrap(errors.New("the planted bug was not found"), "install libclang-rt-%s-dev, which has AddressSanitizer", ws.Tools.LLVM)
	case rows[i].Line == 0:
		return "", hint.Wrap(errors.New("the planted bug's stack has no lines"), "install llvm-%s, which has llvm-symbolizer", ws.Tools.LLVM)
	}
	return "found the planted bug at " + rows[i].Position(), nil
}
