package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"harrow/internal/flow/model"
	"harrow/internal/flow/model/scripted"
)

func TestAKeyInTheEnvironmentBringsInTheAgent(t *testing.T) {
	scripted.Start(t, scripted.Anthropic, func(scripted.Request) scripted.Turn {
		return scripted.Turn{Stop: model.Refused, Text: "Not with the key " + scripted.Key}
	})
	t.Setenv("HARROW_HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for _, c := range []struct {
		key    string
		status int
		wanted []string
	}{
		{"sk-mistyped-key", 1, []string{"rejected the key in ANTHROPIC_API_KEY", "--planner builtin"}},
		{scripted.Key, 0, []string{"sent to claude-sonnet-5 at 127.0.0.1:", "cap is $1.50", "it refused", "the built-in planner takes this step", "Cost: $"}},
	} {
		t.Setenv("ANTHROPIC_API_KEY", c.key)
		run := exec.CommandContext(t.Context(), "harrow", "run", "../../flow/agent/testdata/crate", "--fuzz-time=1s", "--jobs=1", "--max-cost=1.5", "--no-dashboard")
		output, err := run.CombinedOutput()
		if run.ProcessState.ExitCode() != c.status || strings.Contains(string(output), c.key) {
			t.Errorf("want status %d and no key, got %v:\n%s", c.status, err, output)
		}
		for _, want := range c.wanted {
			if !strings.Contains(string(output), want) {
				t.Errorf("the output lacks %q:\n%s", want, output)
			}
		}
	}
}

func TestTheDoctorTriesTheModel(t *testing.T) {
	server := scripted.Start(t, scripted.Gemini, func(scripted.Request) scripted.Turn { return scripted.Call("ping", "{}") })
	config := filepath.Join(t.TempDir(), "models.yaml")
	if err := os.WriteFile(config, server.Config(), 0o600); err != nil {
		t.Fatal(err)
	}
	harrow, err := exec.LookPath("harrow")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("PATH", t.TempDir()) // the model is tried whatever else fails
	for key, want := range map[string]string{scripted.Key: `ok +model +scripted-1 at 127.0.0.1:\d+ called a tool`, "sk-mistyped": `FAILED +model .*rejected the key`} {
		t.Setenv(scripted.KeyEnv, key)
		output, _ := exec.CommandContext(t.Context(), harrow, "doctor", "--model-config", config).CombinedOutput() // it has no tools
		if !regexp.MustCompile(want).Match(output) {
			t.Errorf("the output lacks %q:\n%s", want, output)
		}
	}
}
