package model_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/base/hint"
	"harrow/internal/flow/model"
)

func parse(t *testing.T, text string) model.Config {
	t.Helper()
	config, err := model.Parse("model_config.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestDefaultIsSonnetAtTheEnvironmentsEndpoint(t *testing.T) {
	t.Setenv("ANTHROPIC_BASE_URL", "http://user:secret@127.0.0.1:9")
	want := model.Model{
		Provider: model.Anthropic, ID: "claude-sonnet-5", BaseURL: "http://user:secret@127.0.0.1:9", KeyEnv: "ANTHROPIC_API_KEY",
		Price: &model.Price{Input: 2, Output: 10, CacheRead: 0.2, CacheWrite: 2.5}, MaxTokens: 16000, StallTimeout: 50 * time.Second,
	}
	got := parse(t, "").For("coder")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got.Host() != "127.0.0.1:9" {
		t.Errorf("the host is shown as %q", got.Host())
	}
}

const local = "roles:\n  coder:\n    provider: openai\n    model: qwen\n    base_url: http://localhost:11434/v1\n    stall_timeout: 5m\n"

func TestALocalModelGetsNoKeyAndCostsNothing(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-meant-for-another")
	for _, text := range []string{local, "\ufeff" + strings.ReplaceAll(local, "\n", "\r\n")} {
		config := parse(t, text)
		m := config.For("coder")
		if m.ID != "qwen" || m.Key() != "" || m.LacksKey() || *m.Price != (model.Price{}) || m.StallTimeout != 5*time.Minute {
			t.Errorf("coder is %+v", m)
		}
		if id := config.For("analyst").ID; id != "claude-sonnet-5" {
			t.Errorf("analyst is %s", id)
		}
	}
}

func TestOneModelTakesEveryRole(t *testing.T) {
	config := parse(t, local)
	if only, err := config.Only("qwen"); err != nil || only.For("analyst") != config.For("coder") {
		t.Errorf("a configured model became %+v, %v", only, err)
	}
	free := strings.Replace(local, "coder", "default", 1)
	if only, err := parse(t, free).Only("other"); err != nil || only.For("coder").ID != "other" || !only.For("coder").Free() {
		t.Errorf("another model of a free server became %+v, %v", only, err)
	}
	for _, paid := range []string{local, free + "    price: {input: 1, output: 2}\n", free + "    api_key_env: KEY\n    price: {input: 0, output: 0}\n"} {
		if _, err := parse(t, paid).Only("other"); err == nil || !strings.Contains(err.Error(), "other has no known price") || hint.Of(err) == "" {
			t.Errorf("an unknown model under %q gave %v", paid, err)
		}
	}
}

func TestTheAPIFollowsTheEndpoint(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "")
	for settings, want := range map[string]model.API{
		"": model.Responses, "base_url: 'https://eu.api.openai.com/v1'": model.Responses, "api: chat": model.Chat,
		"base_url: 'http://localhost:8000/v1'": model.Chat, "base_url: 'http://localhost:8000/v1', api: responses": model.Responses,
	} {
		if got := parse(t, "roles: {default: {provider: openai, model: m, price: {input: 1, output: 2}, "+settings+"}}").For("coder").API; got != want {
			t.Errorf("with %q the API is %q", settings, got)
		}
	}
}

func TestBadConfigurationIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"roles:\n  default:\n    engine: x\n":                       `line 3: unknown key "engine"`,
		"roles: {default: {api_key: sk-secret-1}}":                  `unknown key "api_key"`,
		"roles: {default: {api_key_env: sk-secret-1}}":              "not the key",
		"roles: {default: {provider: acme}}":                        "must be anthropic or openai",
		"roles: {default: {provider: openai}}":                      "names no model",
		"roles: {coder: {model: dear}}":                             "role coder: dear has no price",
		"roles: {default: {base_url: 'localhost:80'}}":              "not an http or https URL",
		"roles: {default: {price: {input: -1}}}":                    "negative",
		"roles: {default: {price: {input: .nan, output: 10}}}":      "negative",
		"roles: {default: {api: chat}}":                             "for provider openai only",
		strings.Replace(local, "stall_timeout: 5m", "api: rest", 1): "must be responses or chat",
		"roles: {default: {context_window: -1}}":                    "negative",
		"roles: [":                                                  "did not find",
	} {
		_, err := model.Parse("mine.yaml", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), "mine.yaml: ") || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "secret") || hint.Of(err) == "" {
			t.Errorf("%q: got %v, want %q and a hint", text, err, want)
		}
	}
}
