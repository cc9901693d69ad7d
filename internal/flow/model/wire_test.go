package model_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/flow/model"
	"harrow/internal/flow/model/anthropic"
	"harrow/internal/flow/model/openai"
	"harrow/internal/flow/model/scripted"
)

// eachProvider runs a test through each real SDK, against a server that plays the script.
func eachProvider(t *testing.T, settings string, script func(scripted.Request) scripted.Turn, test func(*testing.T, *scripted.Server, func() model.Client)) {
	for _, provider := range scripted.Services {
		t.Run(string(provider), func(t *testing.T) {
			server := scripted.Start(t, provider, script)
			m := parse(t, string(server.Config(settings))).For(model.DefaultRole)
			test(t, server, func() model.Client {
				through := m.HTTPClient(func() time.Duration { return m.StallTimeout })
				if m.Provider == model.OpenAI {
					return openai.New(m, through)
				}
				return anthropic.New(m, through)
			})
		})
	}
}

func open(client model.Client) model.Conversation {
	c := client.Open("Be brief.", []model.Tool{{Name: "read", Description: "Reads.", Schema: json.RawMessage(`{"type":"object","required":["file"]}`)}})
	c.Say("Begin.")
	return c
}

func TestAConversationWithTools(t *testing.T) {
	usage := model.Usage{Input: 10, CacheRead: 2000, CacheWrite: 300, Output: 40}
	calls := []model.Call{{ID: "call_0_0", Tool: "read", Arguments: `{"file":"é<&.c"}`}, {ID: "call_0_1", Tool: "read", Arguments: `{"file":`}}
	script := func(r scripted.Request) scripted.Turn {
		return []scripted.Turn{{Calls: calls, Usage: usage}, {Text: "Half a", Stop: model.CutOff, Usage: usage}, {Text: "No.", Stop: model.Refused, Usage: usage}}[r.Turn]
	}
	eachProvider(t, "effort: low", script, func(t *testing.T, server *scripted.Server, connect func() model.Client) {
		c := open(connect())
		expect := func(want model.Reply) {
			t.Helper()
			got, err := c.Next(t.Context(), 777)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Fatal(err, diff)
			}
		}
		expect(model.Reply{Calls: calls, Usage: usage})
		c.Answer([]model.Result{{Call: calls[0], Text: "int x;"}, {Call: calls[1], Text: "broken", Failed: true}})
		expect(model.Reply{Text: "Half a", Stop: model.CutOff, Usage: usage})
		c.Say("Go on.")
		expect(model.Reply{Text: "No.", Stop: model.Refused, Usage: usage})

		r := server.Requests()[1]
		if r.System != "Be brief." || r.Prompt != "Begin." || !strings.HasPrefix(r.Last, "int x;") || r.MaxTokens != 777 || !r.Cached ||
			!strings.Contains(r.Body, `"required":["file"]`) || !strings.Contains(r.Body, `effort":"low"`) {
			t.Errorf("the second request was %+v", r)
		}
	})
}

func TestATurnOfNothingButThoughtOrSpaceIsNotSentBack(t *testing.T) {
	turns := []scripted.Turn{{}, {Text: " \n"}, {Stop: model.CutOff}, {Text: "\n\n", Calls: scripted.Call("read", "{}").Calls}, {Text: "Done."}}
	script := func(r scripted.Request) scripted.Turn { return turns[strings.Count(r.Body, "Go on.")] }
	eachProvider(t, "", script, func(t *testing.T, _ *scripted.Server, connect func() model.Client) {
		c := open(connect())
		for _, turn := range turns {
			reply, err := c.Next(t.Context(), 500)
			if err != nil || reply.Text != turn.Text || reply.Stop != turn.Stop || len(reply.Calls) != len(turn.Calls) {
				t.Fatalf("%+v came as %+v, %v", turn, reply, err)
			}
			if len(reply.Calls) > 0 {
				c.Answer([]model.Result{{Call: reply.Calls[0], Text: "Go on."}})
			} else {
				c.Say("Go on.")
			}
		}
	})
}

func TestAnOverflowNamesTheWindow(t *testing.T) {
	for message, want := range map[string]int{
		"prompt is too long: 200001 tokens > 200000 maximum":                                                 200000,
		"This model's maximum context length is 16384 tokens. However, you requested 122946 tokens":          16384,
		"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).":            1048576,
		"request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it":          4096,
		"Your input exceeds the context window of this model. Please adjust your input and try again (400).": 0,
	} {
		if failure := model.Classify(400, message); failure.Trouble != model.TooLong || failure.Window != want {
			t.Errorf("%q is read as %+v", message, failure)
		}
	}
}

func TestFailuresAreToldApart(t *testing.T) {
	for fault, want := range map[scripted.Fault]model.Trouble{
		scripted.RateLimit: model.RateLimited, scripted.Overloaded: model.Outage, scripted.TooLong: model.TooLong,
		scripted.ErrorEvent: model.Outage, scripted.HangUp: model.Outage, scripted.Stall: model.Stalled,
	} {
		settings := map[scripted.Fault]string{scripted.Stall: "stall_timeout: 100ms"}[fault]
		script := func(scripted.Request) scripted.Turn { return scripted.Turn{Fault: fault} }
		eachProvider(t, settings, script, func(t *testing.T, server *scripted.Server, connect func() model.Client) {
			_, err := open(connect()).Next(t.Context(), 100)
			if err == nil || model.FailureOf(err).Trouble != want || len(server.Requests()) > 1 {
				t.Errorf("fault %d gave %v after %d requests, want trouble %d", fault, err, len(server.Requests()), want)
			}
		})
	}
}

func TestARejectedKeyIsNotEchoed(t *testing.T) {
	eachProvider(t, "", nil, func(t *testing.T, _ *scripted.Server, connect func() model.Client) {
		if err := connect().Check(t.Context()); err != nil {
			t.Fatal(err)
		}
		t.Setenv(scripted.KeyEnv, "sk-mistyped-key")
		err := connect().Check(t.Context())
		if err == nil || model.FailureOf(err).Trouble != model.KeyRejected || !strings.Contains(err.Error(), "valid API key") || strings.Contains(err.Error(), "mistyped") {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheVendorsKeyGoesToNoOtherEndpoint(t *testing.T) {
	eachProvider(t, "", nil, func(t *testing.T, _ *scripted.Server, connect func() model.Client) {
		t.Setenv(scripted.KeyEnv, "")
		t.Setenv("ANTHROPIC_API_KEY", scripted.Key)
		t.Setenv("OPENAI_API_KEY", scripted.Key)
		if err := connect().Check(t.Context()); err == nil || model.FailureOf(err).Trouble != model.KeyRejected {
			t.Errorf("a request without a key gave %v", err)
		}
	})
}
