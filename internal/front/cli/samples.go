package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"harrow/internal/base/hint"
	"harrow/internal/flow/campaign"
	"harrow/internal/flow/report"
	"harrow/internal/flow/rules"
	"harrow/internal/state/workspace"
)

// maxImported bounds the files of one import together, since they are held in memory.
const maxImported = 256 << 20

// sample is a file to import, and the JSON of what became of it.
type sample struct {
	File    string `json:"file"`
	Problem string `json:"problem,omitempty"` // why it was not run
	Fails   bool   `json:"fails"`
	campaign.Reception
	content []byte
}

func (a *app) importCommand() *cobra.Command {
	var flags machineFlags
	var harnesses []string
	command := &cobra.Command{
		Use:   "import SOURCE FILE...",
		Short: "Run someone's crash files or samples, and say which fail",
		Long: "Run each FILE, or all that a folder holds, through the harnesses on today's source. One that fails becomes a finding,\n" +
			"new or known, and the rest join the corpora. The exit status is 1 if a file could not be run.",
		Example: "  harrow import . ~/Downloads/clusterfuzz-testcase-minimized-*\n  harrow import . samples/ --harness parse",
		Args: func(command *cobra.Command, args []string) error {
			return exactly("SOURCE", "FILE")(command, args[:min(2, len(args))])
		},
		RunE: func(command *cobra.Command, args []string) error {
			samples := readSamples(args[1:])
			if !slices.ContainsFunc(samples, func(s sample) bool { return s.Problem == "" }) {
				return a.showSamples(samples, nil, "")
			}
			ctx := command.Context()
			return a.starting(ctx, args[0], flags, nil, func(_ workspace.Home, ws *workspace.Workspace) error {
				options := campaign.Options{Planner: rules.New(ws), Limits: campaign.DefaultLimits(), Jobs: flags.jobs}
				options.Limits.Harnesses = harnesses
				if err := a.withTasks(ctx, func(ctx context.Context) error { return receive(ctx, ws, options, samples) }); err != nil {
					return err
				}
				rows, err := report.Findings(ctx, ws)
				return errors.Join(err, a.warnIncomplete(ctx, ws), a.showSamples(samples, rows, a.reference(args[0])))
			})
		},
	}
	command.Flags().StringArrayVar(&harnesses, "harness", nil, "use only the harness of this `name`; may be repeated")
	flags.addTo(command)
	return command
}

// readSamples reads files, and all that folders hold. What cannot be had is a sample with a problem.
func readSamples(names []string) (samples []sample) {
	room := int64(maxImported)
	for _, name := range names {
		before := len(samples)
		// The separator leads through a link to a folder.
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			name = filepath.Clean(name) + string(filepath.Separator)
		}
		_ = filepath.WalkDir(name, func(path string, entry fs.DirEntry, err error) error { // it only returns what this does
			if err == nil && entry.IsDir() {
				return nil
			}
			s := sample{File: path, Reception: campaign.Reception{Findings: []campaign.Hit{}}}
			if err == nil {
				s.content, err = readSample(path, room)
			}
			if cause, ok := errors.AsType[*fs.PathError](err); ok {
				err = cause.Err
			}
			if room -= int64(len(s.content)); err != nil {
				s.Problem = err.Error()
			}
			samples = append(samples, s)
			return nil
		})
		if len(samples) == before {
			samples = append(samples, sample{File: name, Problem: "the folder holds no file", Reception: campaign.Reception{Findings: []campaign.Hit{}}})
		}
	}
	return samples
}

func readSample(path string, room int64) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > workspace.MaxSample:
		return nil, fmt.Errorf("it is too large: it has %s, and an input may have %s", humanize.IBytes(uint64(info.Size())), humanize.IBytes(workspace.MaxSample))
	case info.Size() > room:
		return nil, fmt.Errorf("one import takes %s in all; import it again", humanize.IBytes(maxImported))
	}
	return os.ReadFile(path)
}

func receive(ctx context.Context, ws *workspace.Workspace, options campaign.Options, samples []sample) error {
	var files [][]byte
	var of []*sample
	for i, s := range samples {
		if s.Problem == "" {
			files, of = append(files, s.content), append(of, &samples[i])
		}
	}
	receptions, err := campaign.Import(ctx, ws, options, files)
	for i, reception := range receptions {
		of[i].Reception, of[i].Fails = reception, len(reception.Findings) > 0
	}
	return err
}

// warnIncomplete keeps a pass from being taken for more than it is.
func (a *app) warnIncomplete(ctx context.Context, ws *workspace.Workspace) error {
	status, err := ws.Status(ctx)
	for _, shortfall := range status.Incomplete {
		a.warn("warning: %s", report.Line(shortfall.Detail))
	}
	return err
}

func (a *app) showSamples(samples []sample, rows []report.Row, reference string) (err error) {
	var table [][]string
	next, unrun := "To fuzz on from them: harrow run "+reference, 0
	for _, s := range samples {
		table, unrun = append(table, s.lines(rows)...), unrun+bit(s.Problem != "")
	}
	if i := slices.IndexFunc(samples, func(s sample) bool { return s.Fails }); i >= 0 {
		next = fmt.Sprintf("To read one: harrow findings %s %s\nTo find its commit: harrow bisect %[1]s %s", reference, samples[i].Findings[0].ID)
	}
	if a.json {
		err = printJSON(a, samples)
	} else if a.table(table); unrun < len(samples) {
		a.say("\n%s", next)
	}
	if i := slices.IndexFunc(samples, func(s sample) bool { return s.Problem != "" }); i >= 0 {
		return hint.Wrap(fmt.Errorf("%s could not be run; %s: %s", count(unrun, "file"), samples[i].File, samples[i].Problem), "mend or shorten what is named, and import that again")
	}
	return err
}

func (s sample) lines(rows []report.Row) (lines [][]string) {
	for _, hit := range s.Findings {
		r, age := rows[slices.IndexFunc(rows, func(r report.Row) bool { return r.ID == hit.ID })], "known"
		if hit.New {
			age = "new"
		}
		lines = append(lines, []string{s.File, "fails", fmt.Sprintf("%s (%s, %s): %s, %s", r.ID, age, r.Verdict, r.Title, r.Position())})
	}
	switch {
	case s.Problem != "":
		return [][]string{{s.File, "not run", s.Problem}}
	case s.Fails:
		return lines
	case s.Kept:
		return [][]string{{s.File, "passes", "it is in a corpus now"}}
	}
	return [][]string{{s.File, "passes", "the corpora reach all that it does"}}
}
