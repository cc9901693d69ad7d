package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"harrow/internal/base/hint"
	"harrow/internal/front/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var flags machineFlags
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Prove the toolchain on a planted bug, and say how to mend what fails",
		Args:  exactly(),
		RunE:  func(command *cobra.Command, _ []string) error { return a.doctor(command.Context(), flags) },
	}
	flags.addTo(command)
	return command
}

func (a *app) doctor(ctx context.Context, flags machineFlags) error {
	machine, err := a.machine(ctx, flags)
	if _, misused := errors.AsType[statusError](err); misused {
		return err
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
	for _, check := range checks {
		state := "ok"
		if !check.OK {
			state, failure = "FAILED", hint.Wrap(errors.New("the "+check.Name+" check failed"), "%s", check.Cure)
		}
		table = append(table, []string{state, check.Name, check.Detail})
	}
	if a.json {
		return errors.Join(printJSON(a, checks), failure)
	}
	a.table(table)
	return failure
}
