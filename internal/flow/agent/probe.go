package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/flow/model"
)

const probePrompt = "This is a test of the connection. Call the tool ping once, and then say OK."

var pingTool = model.Tool{
	Name: "ping", Description: "Shows that tool calls arrive.",
	Schema: json.RawMessage(`{"type":"object","properties":{"note":{"type":"string"}}}`),
}

// Probe has a model make one tool call and take its result, and says what that cost. An error has its cure.
func Probe(ctx context.Context, m model.Model) (string, error) {
	if m.LacksKey() {
		return "", missingKey(m)
	}
	l, tools, prompt := newLine(m, newBreaker(m.StallTimeout)), []model.Tool{pingTool}, probePrompt
	if m.Free() { // as long as a step's first message, to see whether the server keeps it all
		padding := rand.Text() + strings.Repeat("\none two three four five six seven eight", 1000) // no cache has it
		prompt = facts{{"padding, to be ignored", padding}}.String() + prompt
	}
	conversation, length := l.client.Open(probePrompt, tools), gaugeOf(probePrompt+prompt, tools)
	conversation.Say(prompt)
	ctx, cancel := context.WithTimeout(ctx, longestRequest)
	defer cancel()
	allowance := min(m.MaxTokens, leastRequest.Output)
	first, err := conversation.Next(ctx, allowance)
	if err != nil {
		return "", l.explain(model.FailureOf(err))
	}
	if length.cut(first.Usage) {
		return "", hint.Wrap(fmt.Errorf("%s cut a prompt of %d words to %d tokens without saying so", m.Host(), length.words, first.Usage.Prompt()), raiseContext)
	}
	if err := checkPing(m, first); err != nil {
		return "", err
	}
	var results []model.Result
	for _, call := range first.Calls {
		results = append(results, model.Result{Call: call, Text: "pong"})
	}
	conversation.Answer(results)
	second, err := conversation.Next(ctx, allowance)
	if err != nil {
		return "", fmt.Errorf("after its tool call, %w", l.explain(model.FailureOf(err)))
	}
	return fmt.Sprintf("%s at %s called a tool and took its result, for %s", m.ID, m.Host(), dollars(m.Price.Of(first.Usage)+m.Price.Of(second.Usage))), nil
}

func checkPing(m model.Model, reply model.Reply) error {
	switch {
	case reply.Stop == model.CutOff:
		return hint.Wrap(fmt.Errorf("%s used all %d tokens of its reply before it had called the tool", m.ID, reply.Usage.Output),
			"lower effort in %s, or see that max_tokens there is 2000 or more", model.ConfigName)
	case len(reply.Calls) == 0:
		return hint.Wrap(fmt.Errorf("%s called no tool, and said %.100q", m.ID, m.Redact(reply.Text)),
			"choose a model that can use tools, and have the server parse its calls (llama.cpp: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser)")
	case reply.Calls[0].Tool != pingTool.Name || !json.Valid([]byte(reply.Calls[0].Arguments)):
		return hint.Wrap(fmt.Errorf("%s made a malformed call: %.100q", m.ID, m.Redact(reply.Calls[0].Tool+" "+reply.Calls[0].Arguments)),
			"choose a model that can use tools, and see that the server's chat template is that model's")
	}
	return nil
}

// explain gives a failed request its likeliest cure.
func (l *line) explain(failure *model.Failure) error {
	failure.Message = l.model.Redact(failure.Message)
	cure := "check model, api and effort in " + model.ConfigName + " against the server's message"
	switch {
	case failure.Trouble == model.KeyRejected:
		return l.keyError(failure)
	case failure.Trouble == model.TooLong:
		cure = raiseContext
	case failure.Trouble == model.RateLimited:
		cure = "wait, or check the account's quota and credit"
	case failure.Trouble == model.Stalled:
		cure = "raise stall_timeout in " + model.ConfigName + "; a local model may take minutes to load"
	case failure.Trouble == model.Outage && failure.Status == 0:
		cure = "check base_url in " + model.ConfigName + ", and that the server is running"
	case failure.Trouble == model.Outage:
		cure = "try again later, or read the server's log"
	case l.model.API == model.Chat && strings.Contains(strings.ToLower(failure.Message), "responses"):
		cure = "set `api: responses` in " + model.ConfigName
	case failure.Status == http.StatusNotFound:
		cure = "check model and base_url in " + model.ConfigName + cmp.Or(map[model.API]string{
			model.Chat: "; most URLs end in /v1", model.Responses: "; a server without the Responses API needs `api: chat`",
		}[l.model.API], "; the URL has no /v1")
	}
	return hint.Wrap(fmt.Errorf("%s at %s failed: %w", l.model.ID, l.model.Host(), failure), "%s", cure)
}
