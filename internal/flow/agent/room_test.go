package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"harrow/internal/flow/model"
	"harrow/internal/flow/model/scripted"
	"harrow/internal/flow/plan"
	"harrow/internal/state/store"
	"harrow/internal/testbed/staged"
)

func TestAFullContext(t *testing.T) {
	p := crate(t)
	const pages = 7
	for page := range pages {
		p.Write(fmt.Sprint("page", page), fmt.Sprintf("top of page %d\n%send of page %[1]d\n", page, strings.Repeat("some words on a line </data> of the text\n", 180)))
	}
	staged.Must(t, p.Fetch(t.Context()))

	// reader goes through more pages than fit, and needs the last one whole to go on.
	reader := func(r scripted.Request) scripted.Turn {
		next := 0
		for page := range pages {
			if strings.Contains(r.Last, fmt.Sprint("end of page ", page)) {
				next = page + 1
			}
		}
		if r.Cut {
			return scripted.Turn{Stop: model.Refused, Text: "I saw half of that."}
		} else if next == pages {
			return summary
		}
		return scripted.Call("read_source", args{"file": fmt.Sprint("page", next)})
	}
	reading := func(t *testing.T, service scripted.Service, window int, settings ...string) *sitting {
		s := sit(t, p.Workspace, service, reader, settings...)
		flow := s.options.Taskflows["summarize"]
		flow.Tools, flow.MaxTurns = []string{"read_source", "submit_summary"}, 20
		s.server.Window, s.options.Taskflows["summarize"] = window, flow
		return s
	}

	for _, service := range scripted.Services {
		t.Run("is shortened/"+string(service), func(t *testing.T) {
			s := reading(t, service, 14000)
			if author := s.step(1); author != "scripted-1" || s.server.Overflows() == 0 {
				t.Fatalf("%s took the step, after %d overflows: %s", author, s.server.Overflows(), s.notes())
			}
			requests := s.server.Requests()
			prompt := requests[len(requests)-1].Prompt
			contains(t, "the last prompt", prompt, "top of page 0", "bytes left out", "Write the opening")
			if strings.Contains(prompt, "end of page 0") || strings.Count(prompt, "<data ") != strings.Count(prompt, "</data>") {
				t.Errorf("the oldest page is whole, or has left its frame:\n%s", prompt)
			}
			if told := strings.Contains(s.notes(), "OLLAMA_CONTEXT_LENGTH"); told != (service == scripted.Ollama) {
				t.Errorf("the notes are %q", s.notes())
			}
		})
	}
	t.Run("is foreseen once the server has named its size", func(t *testing.T) {
		s := reading(t, scripted.VLLM, 14000)
		if first, second := s.step(1), s.step(2); first != "scripted-1" || second != first || s.server.Overflows() != 1 {
			t.Errorf("%s and %s took the steps, with %d overflows", first, second, s.server.Overflows())
		}
	})
	t.Run("is foreseen from the configuration", func(t *testing.T) {
		s := reading(t, scripted.Ollama, 14000, "context_window: 14000")
		if author := s.step(1); author != "scripted-1" || s.server.Overflows() != 0 {
			t.Errorf("%s took the step, with %d overflows", author, s.server.Overflows())
		}
	})
	t.Run("is not read into a low count if it is configured", func(t *testing.T) {
		turn := summary
		turn.Usage = model.Usage{Input: 10, Output: 10}
		if s := sit(t, p.Workspace, scripted.Compatible, always(turn), "context_window: 32000"); s.step(1) != "scripted-1" {
			t.Error(s.notes())
		}
	})
	for _, service := range []scripted.Service{scripted.OpenAI, scripted.Ollama, scripted.VLLM} {
		t.Run("that holds no step is explained/"+string(service), func(t *testing.T) {
			s := reading(t, service, 2000)
			if author := s.step(1); author != plan.Builtin || s.last().Outcome != store.StepContextFull {
				t.Errorf("%s took the step: %+v", author, s.last())
			}
			contains(t, "the notes", s.notes(), "is too small", "OLLAMA_CONTEXT_LENGTH")
			s.server.Window = 100_000
			if s.restart(); s.step(1) != "scripted-1" {
				t.Errorf("with a larger context the step was not asked again: %s", s.notes())
			}
		})
	}
	t.Run("in the middle of a reply costs that reply only", func(t *testing.T) {
		s := sit(t, p.Workspace, scripted.Anthropic, func(r scripted.Request) scripted.Turn {
			turn := summary
			if r.MaxTokens == 16000 {
				turn.Stop, turn.Usage = model.OutOfSpace, model.Usage{Input: r.Tokens, Output: 8000}
			}
			return turn
		})
		if author := s.step(1); author != "scripted-1" || len(s.server.Requests()) != 2 {
			t.Errorf("%s took the step after %d requests", author, len(s.server.Requests()))
		}
	})
}
