package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"harrow/internal/flow/model"
	"harrow/internal/state/store"
)

const (
	// maxStumbles is how many turns in a row may hold no usable call.
	maxStumbles = 3
	// maxRepeats is how often one call may give one result before that is a loop.
	maxRepeats = 3
	// lastTurns is how early the model hears that its turns are running out.
	lastTurns = 3
)

// talk is the conversation of one step.
type talk struct {
	*Planner
	flow       Taskflow
	line       *line
	campaign   int
	transcript int

	session *mcp.ClientSession
	system  string
	tools   []model.Tool
	facts   facts // that the first message holds
	task    string
	history facts // what the model has said and been answered since

	conversation model.Conversation
	gauge        gauge
	window       int // the tokens that it may take
	repeats      map[exchange]int
	stumbles     int

	got      Submission
	handedIn bool
	done     bool
}

type exchange struct{ tool, arguments, result string }

// hold talks until the model is done. If it gets nowhere, the error is a *setback.
func (t *talk) hold(ctx context.Context, s step) (err error) {
	session, hangUp, err := t.options.Tools(ctx, s.Assignment)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, hangUp()) }()
	t.session = session
	if err := t.begin(ctx, s); err != nil {
		return err
	}
	for left := t.flow.MaxTurns - 1; left >= 0; left-- {
		reply, err := t.next(ctx, left+1)
		if err != nil {
			return err
		}
		if err := t.react(ctx, reply, left); err != nil || t.done {
			return err
		}
	}
	return &setback{store.StepLooped, fmt.Sprintf("it used all its %d turns", t.flow.MaxTurns)}
}

func (t *talk) begin(ctx context.Context, s step) error {
	listed, err := t.session.ListTools(ctx, nil)
	if err != nil {
		return err
	}
	for _, tool := range listed.Tools {
		schema := asJSON(tool.InputSchema)
		if slices.Contains(t.flow.Tools, tool.Name) {
			t.tools = append(t.tools, model.Tool{Name: tool.Name, Description: tool.Description, Schema: json.RawMessage(schema)})
		}
		if slices.Contains(t.flow.OpensWith, tool.Name) {
			result, err := t.session.CallTool(ctx, &mcp.CallToolParams{Name: tool.Name, Arguments: t.about(s.Subject, schema)})
			if err != nil {
				return err
			}
			s.tell("the output of "+tool.Name, TextOf(result))
		}
	}
	if t.system, err = t.record(ctx, store.SystemPrompt, "", GroundRules+"\n"+t.flow.Prompt); err != nil {
		return err
	}
	for _, f := range s.facts {
		t.facts = append(t.facts, fact{f.about, t.clean(f.text)}.cutTo(maxFact))
	}
	t.task = t.flow.Description
	if s.Subject != "" {
		t.task += fmt.Sprintf(" The %s is %s.", t.flow.Subject, s.Subject)
	}
	return t.open(ctx, t.facts.String()+t.task, t.flow.MaxTurns)
}

// about returns the arguments that point a tool at the step's subject, if it takes one.
func (t *talk) about(subject, schema string) map[string]string {
	var takes struct{ Required []string }
	if json.Unmarshal([]byte(schema), &takes) != nil || !slices.Contains(takes.Required, t.flow.Subject) {
		return map[string]string{}
	}
	return map[string]string{t.flow.Subject: subject}
}

// clean returns a text as it may be sent: a project can hold the user's key in a file.
func (t *talk) clean(text string) string {
	return t.options.Models.Redact(strings.ReplaceAll(text, t.ws.Dir+"/", ""))
}

// record adds a message to the transcript, and returns it clean.
func (t *talk) record(ctx context.Context, speaker store.Speaker, tool, text string) (string, error) {
	text = t.clean(text)
	return text, t.ws.Store.AddMessage(ctx, store.AddMessageParams{TranscriptID: t.transcript, Speaker: speaker, Tool: tool, Text: text})
}

func (t *talk) say(ctx context.Context, text string) error {
	text, err := t.record(ctx, store.UserPrompt, "", text)
	t.conversation.Say(text)
	t.gauge.add(text)
	return err
}

// hear records a reply.
func (t *talk) hear(ctx context.Context, reply model.Reply) (err error) {
	t.gauge.count(reply.Usage)
	if text := strings.TrimSpace(reply.Text); text != "" {
		text, err = t.record(ctx, store.ModelText, "", text)
		t.history = append(t.history, fact{"what you said", text})
	}
	for i := 0; err == nil && i < len(reply.Calls); i++ {
		_, err = t.record(ctx, store.ToolCall, reply.Calls[i].Tool, reply.Calls[i].Arguments)
	}
	return err
}

func (t *talk) react(ctx context.Context, reply model.Reply, left int) error {
	switch {
	case reply.Stop == model.Refused:
		return &setback{store.StepRefused, fmt.Sprintf("it refused (%.200q)", cmp.Or(reply.Text, "no reason given"))}
	case len(reply.Calls) > 0:
		return t.answer(ctx, reply, left)
	case reply.Stop == model.Paused:
		return nil
	case reply.Stop == model.CutOff:
		return cmp.Or(t.stumble(), t.say(ctx, cutOff))
	case t.handedIn || len(t.flow.EndsWith) == 0:
		t.done = true
		return nil
	case t.stumbles > 0:
		return &setback{store.StepDeclined, "it handed nothing in"}
	}
	t.stumbles++
	return t.say(ctx, "Only what you hand in through "+strings.Join(t.flow.EndsWith, " or ")+" counts. If you cannot, say why.")
}

const cutOff = "Your reply was cut off at the output limit, so nothing in it was run. Send less at a time."

func (t *talk) stumble() error {
	if t.stumbles++; t.stumbles < maxStumbles {
		return nil
	}
	return &setback{store.StepMalformed, fmt.Sprintf("%d turns in a row held no well-formed call", maxStumbles)}
}

// answer runs a reply's calls in order.
func (t *talk) answer(ctx context.Context, reply model.Reply, left int) (err error) {
	results := make([]model.Result, len(reply.Calls))
	usable := false
	for i, call := range reply.Calls {
		result, wellFormed := model.Result{Call: call, Text: cutOff, Failed: true}, false
		if reply.Stop != model.CutOff {
			if result, wellFormed, err = t.run(ctx, call); err != nil {
				return err
			}
		}
		usable = usable || wellFormed
		seen := exchange{call.Tool, call.Arguments, result.Text}
		if i == len(results)-1 && left <= lastTurns && !t.done {
			result.Text += fmt.Sprintf("\n\nTurns left: %d. Hand in what you have.", left)
		}
		speaker := store.ToolResult
		if result.Failed {
			speaker = store.ToolError
		}
		if result.Text, err = t.record(ctx, speaker, call.Tool, result.Text); err != nil {
			return err
		}
		if t.repeats[seen]++; wellFormed && t.repeats[seen] >= maxRepeats {
			return &setback{store.StepLooped, fmt.Sprintf("it made the same call to %s %d times", call.Tool, maxRepeats)}
		}
		results[i] = result
		t.gauge.answered += t.gauge.add(result.Text)
		t.history = append(t.history, fact{"your call of " + call.Tool, t.clean(call.Arguments)}, fact{"its output", result.Text})
	}
	t.conversation.Answer(results)
	if !usable {
		return t.stumble()
	}
	t.stumbles = 0
	return nil
}

// run makes one call. The model's mistakes are results, for it to mend.
func (t *talk) run(ctx context.Context, call model.Call) (result model.Result, wellFormed bool, err error) {
	result = model.Result{Call: call, Failed: true}
	arguments := json.RawMessage(t.options.Models.Redact(call.Arguments))
	if !slices.Contains(t.flow.Tools, call.Tool) {
		result.Text = "there is no such tool in this step; use one of " + strings.Join(t.flow.Tools, ", ")
		return result, false, nil
	}
	if err := json.Unmarshal(arguments, new(map[string]json.RawMessage)); err != nil {
		result.Text = "the arguments are not a JSON object: " + err.Error()
		return result, false, nil
	}
	outcome, err := t.session.CallTool(ctx, &mcp.CallToolParams{Name: call.Tool, Arguments: arguments})
	if err != nil {
		return result, false, err
	}
	result.Text, result.Failed = TextOf(outcome), outcome.IsError
	if outcome.StructuredContent != nil {
		var submission Submission
		if err := json.Unmarshal([]byte(asJSON(outcome.StructuredContent)), &submission); err != nil {
			return result, true, err
		}
		t.got.add(submission)
		t.handedIn, t.done = true, t.done || slices.Contains(t.flow.EndsWith, call.Tool)
	}
	return result, !BreaksSchema(outcome), nil
}

// BreaksSchema reports whether a call's arguments were turned down before the tool saw them.
func BreaksSchema(result *mcp.CallToolResult) bool {
	return result.IsError && strings.HasPrefix(TextOf(result), `validating "arguments"`) // the SDK gives no other sign
}

// TextOf returns the text of a tool's result.
func TextOf(result *mcp.CallToolResult) (text string) {
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text += part.Text
		}
	}
	return text
}
