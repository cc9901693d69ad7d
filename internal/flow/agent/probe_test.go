package agent_test

import (
	"strings"
	"testing"

	"harrow/internal/base/hint"
	"harrow/internal/flow/agent"
	"harrow/internal/flow/model"
	"harrow/internal/flow/model/scripted"
)

var ping = scripted.Call("ping", "{}")

func probe(t *testing.T, config string) (string, error) {
	return agent.Probe(t.Context(), get(model.Parse(model.ConfigName, []byte(config)))(t).For(model.DefaultRole))
}

func TestAProbeIsOneCheapCall(t *testing.T) {
	for _, service := range scripted.Services {
		server := scripted.Start(t, service, always(ping))
		detail := get(probe(t, string(server.Config())))(t)
		contains(t, string(service), detail, "called a tool", "for $0.00")
		if requests := server.Requests(); len(requests) != 2 || requests[1].Last != "pong" {
			t.Errorf("%s got %+v", service, requests)
		}
	}
}

func TestAFailedProbeIsExplained(t *testing.T) {
	for _, c := range []struct {
		service     scripted.Service
		turn        scripted.Turn
		old, edited string // in the configuration
		cause, cure string
	}{
		{scripted.OpenAI, ping, "api: responses", "api: chat", "Function tools are not supported", "api: responses"},
		{scripted.VLLM, ping, "openai", "openai, api: responses", "status 404: no such route", "api: chat"},
		{scripted.Ollama, ping, "/v1", "", "status 404", "end in /v1"},
		{scripted.Ollama, ping, "input: 2, output: 10", "input: 0", "to 2048 tokens without saying so", "OLLAMA_CONTEXT_LENGTH"},
		{scripted.VLLM, ping, "input: 2, output: 10", "input: 0", "maximum context length is 4096", "--max-model-len"},
		{scripted.Gemini, ping, "api_key_env: " + scripted.KeyEnv + ",", "", "wants a key: status 400: Please pass", "api_key_env"},
		{scripted.Anthropic, ping, scripted.KeyEnv, "UNSET_KEY", "UNSET_KEY is not set", "set it"},
		{scripted.Compatible, scripted.Turn{Text: "<tool_call>ping"}, "", "", "called no tool", "--jinja"},
		{scripted.Compatible, scripted.Call("ping", `{"note`), "", "", "malformed call", "chat template"},
		{scripted.OpenAI, scripted.Turn{Stop: model.CutOff}, "", "", "before it had called the tool", "effort"},
		{scripted.Anthropic, scripted.Turn{Fault: scripted.RateLimit}, "", "", "status 429", "quota"},
		{scripted.Compatible, scripted.Turn{Fault: scripted.HangUp}, "", "", "broke off", "server is running"},
		{scripted.Compatible, scripted.Turn{Fault: scripted.Stall}, "price", "stall_timeout: 200ms, price", "nothing arrived", "stall_timeout"},
	} {
		server := scripted.Start(t, c.service, always(c.turn))
		server.Window = 4096
		_, err := probe(t, strings.Replace(string(server.Config()), c.old, c.edited, 1))
		if err == nil || !strings.Contains(err.Error(), c.cause) || !strings.Contains(hint.Of(err), c.cure) {
			t.Errorf("%s: got %v (%s), want %q (%s)", c.service, err, hint.Of(err), c.cause, c.cure)
		}
	}
}
