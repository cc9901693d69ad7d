package agent

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/flow/model"
	"harrow/internal/state/config"
)

//go:embed taskflows/*.yaml
var builtinTaskflows embed.FS

// GroundRules opens every taskflow's prompt. Users cannot override it.
//
//go:embed ground_rules.md
var GroundRules string

// Taskflow is how a model is asked for one kind of decision.
type Taskflow struct {
	Name        string   `yaml:"-"`
	Description string   `yaml:"description"`
	Role        string   `yaml:"role"`
	Subject     string   `yaml:"subject"` // the tools' argument that names what a step is about
	Tools       []string `yaml:"tools"`
	OpensWith   []string `yaml:"opens_with"` // tools whose output the model gets without asking
	EndsWith    []string `yaml:"ends_with"`  // tools whose success ends the step
	MaxTurns    int      `yaml:"max_turns"`
	// BudgetShare is the part of the cap past which no step of this kind starts, so that
	// early steps leave money for the analyses.
	BudgetShare float64 `yaml:"budget_share"`
	Prompt      string  `yaml:"prompt"`
}

// Taskflows holds them by name.
type Taskflows map[string]Taskflow

// LoadTaskflows returns the built-in taskflows, with the keys that files of the same name in
// the user's folder set. tools lists the names that they may use.
func LoadTaskflows(folder string, tools []string) (Taskflows, error) {
	flows := Taskflows{}
	builtin, _ := fs.Glob(builtinTaskflows, "taskflows/*.yaml") // the pattern is valid
	for _, file := range builtin {
		flow := Taskflow{Name: strings.TrimSuffix(path.Base(file), ".yaml")}
		if err := flows.read(builtinTaskflows, file, flow, tools); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	user := os.DirFS(folder)
	own, _ := fs.Glob(user, "*.y*ml")
	for _, file := range own {
		flow, known := flows[strings.TrimSuffix(file, path.Ext(file))]
		if !known {
			return nil, hint.Wrap(fmt.Errorf("%s overrides no taskflow", filepath.Join(folder, file)),
				"the taskflows are %s", strings.Join(flows.Names(), ", "))
		}
		if err := flows.read(user, file, flow, tools); err != nil {
			return nil, hint.Wrap(fmt.Errorf("%s: %w", filepath.Join(folder, file), err), "docs/models.md lists the keys, and `harrow tool` the tools")
		}
	}
	return flows, nil
}

func (flows Taskflows) read(folder fs.FS, file string, flow Taskflow, tools []string) error {
	text, err := fs.ReadFile(folder, file)
	if err != nil {
		return err
	}
	if err := config.Decode(text, &flow); err != nil {
		return err
	}
	for _, tool := range slices.Concat(flow.Tools, flow.OpensWith, flow.EndsWith) {
		if !slices.Contains(tools, tool) {
			return fmt.Errorf("the agent has no tool %q", tool)
		}
	}
	if flow.MaxTurns < 0 || !(flow.BudgetShare >= 0 && flow.BudgetShare <= 1) {
		return errors.New("max_turns cannot be negative, and budget_share is from 0 to 1")
	}
	flows[flow.Name] = flow
	return nil
}

// Names lists the taskflows in order.
func (flows Taskflows) Names() []string { return slices.Sorted(maps.Keys(flows)) }

// Models lists the models that the taskflows would ask.
func (flows Taskflows) Models(models model.Config) []model.Model {
	var used []model.Model
	for _, name := range flows.Names() {
		if m := models.For(flows[name].Role); flows[name].MaxTurns > 0 && !slices.Contains(used, m) {
			used = append(used, m)
		}
	}
	return used
}
