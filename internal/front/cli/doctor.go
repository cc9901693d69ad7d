package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"harrow/internal/base/hint"
	"harrow/internal/flow/report"
	"harrow/internal/front/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var flags machineFlags
	var planner plannerFlags
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Prove the toolchain on a planted bug and the model on one tool call, and say how to mend what fails",
		Args:  exactly(),
		RunE:  func(command *cobra.Command, _ []string) error { return a.doctor(command.Context(), flags, planner) },
	}
	flags.addTo(command)
	planner.addTo(command)
	return command
}

func (a *app) doctor(ctx context.Context, flags machineFlags, planner plannerFlags) error {
	machine, err := a.machine(ctx, flags)
	if _, misused := errors.AsType[statusError](err); misused {
		return err
	}
	modelChecks, unasked := checkModels(ctx, planner)
	if unasked != nil {
		return unasked
	}
	var versions string
	if err == nil {
		versions, err = machine.Tools.Versions(ctx)
	}
	checks := []doctor.Check{doctor.Checked("tools", versions, err)}
	if err == nil {
		more, err := doctor.Examine(ctx, machine)
		if checks = append(checks, more...); err != nil {
			return err
		}
	}
	var table [][]string
	var failure error
	checks = append(checks, modelChecks...)
	for _, check := range checks {
		state := "ok"
		if !check.OK {
			state, failure = "FAILED", cmp.Or(failure, hint.Wrap(errors.New("the "+check.Name+" check failed"), "%s", check.Cure))
		}
		table = append(table, []string{state, check.Name, report.Line(check.Detail)})
	}
	if a.json {
		return errors.Join(printJSON(a, checks), failure)
	}
	a.table(table)
	return failure
}

// checkModels tries the models that a run with these flags would ask.
func checkModels(ctx context.Context, planner plannerFlags) ([]doctor.Check, error) {
	options, absent, err := planner.agentOptions()
	if _, misused := errors.AsType[statusError](err); misused {
		return nil, err
	}
	if absent != "" || err != nil {
		return []doctor.Check{doctor.Checked("model", "none is asked, since "+absent, err)}, nil
	}
	return doctor.ExamineModels(ctx, options.Taskflows.Models(options.Models))
}
