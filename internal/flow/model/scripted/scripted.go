// Package scripted stands in for a model's service in tests. A loopback server speaks a
// provider's wire protocol, streams the turns that a script gives it, and rejects the requests
// that the provider documents as invalid.
package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"harrow/internal/flow/model"
)

// Key is the only key that a server accepts, and KeyEnv is where Start puts it.
const (
	Key    = "sk-scripted-0123456789abcdef"
	KeyEnv = "SCRIPTED_API_KEY"
)

// Providers lists the protocols.
var Providers = []model.Provider{model.Anthropic, model.OpenAI}

// Request is what the script sees of a valid request.
type Request struct {
	System    string
	Prompt    string // the first message
	Last      string // the last message, or the results of the last turn's calls
	Tools     []string
	Turn      int // how many replies the conversation holds
	MaxTokens int
	Cached    bool // it asks for prompt caching, or the protocol always caches
	Body      string
}

// Turn is a reply, or a way of failing to give one.
type Turn struct {
	Text  string
	Calls []model.Call // IDs are filled in
	Stop  model.Stop
	Usage model.Usage // the zero value counts a token for four bytes
	Fault Fault
}

// Fault is a failure that a server can stage.
type Fault int

// The faults.
const (
	None       Fault = iota
	RateLimit        // status 429, with a wait of an hour
	Overloaded       // a status in the 500s
	TooLong          // status 400, in the provider's words
	ErrorEvent       // in mid-stream
	HangUp           // in mid-stream
	Stall            // in mid-stream, until the client gives up
)

// Call returns a turn that calls one tool. Arguments that are no string are sent as JSON.
func Call[T any](tool string, arguments T) Turn {
	text, isText := any(arguments).(string)
	if !isText {
		text = encode(arguments)
	}
	return Turn{Calls: []model.Call{{Tool: tool, Arguments: text}}}
}

// Server is a running service.
type Server struct {
	URL      string // a base_url
	provider model.Provider
	protocol protocol
	script   func(Request) Turn
	t        testing.TB
	mutex    sync.Mutex
	requests []Request
}

type protocol interface {
	path() string
	parse(header http.Header, body []byte) (Request, error)
	fail(w http.ResponseWriter, status int, message string)
	tooLong() string
	begin(w events, turn Turn)
	interrupt(w events)
	finish(w events, turn Turn)
}

// Start serves the script until the test ends. It points the vendors' own variables away from
// their services, so that no test can reach one.
func Start(t testing.TB, provider model.Provider, script func(Request) Turn) *Server {
	s := &Server{provider: provider, protocol: messages{}, script: script, t: t}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	if provider == model.OpenAI {
		s.protocol, s.URL = completions{}, server.URL+"/v1"
	}
	for _, vendor := range []string{"ANTHROPIC", "OPENAI"} {
		t.Setenv(vendor+"_API_KEY", "")
		t.Setenv(vendor+"_BASE_URL", s.URL)
	}
	t.Setenv(KeyEnv, Key)
	return s
}

// Config returns a model_config.yaml that gives every role to the server, with further settings.
func (s *Server) Config(settings ...string) []byte {
	return fmt.Appendf(nil, "roles: {default: {provider: %s, model: scripted-1, base_url: %q, api_key_env: %s, price: {input: 2, output: 10}, %s}}",
		s.provider, s.URL, KeyEnv, strings.Join(settings, ", "))
}

// Requests returns the requests that reached the script.
func (s *Server) Requests() []Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	switch route := r.Method + " " + r.URL.Path; {
	case key != Key: // some services do echo it
		s.protocol.fail(w, http.StatusUnauthorized, "invalid API key: "+key)
	case route == "GET /v1/models":
		respond(w, http.StatusOK, object{"data": []object{{"id": "scripted-1"}}})
	case route == "POST "+s.protocol.path():
		s.reply(w, r)
	default:
		s.protocol.fail(w, http.StatusNotFound, "no such route")
	}
}

func (s *Server) reply(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has gone
	}
	request, err := s.protocol.parse(r.Header, body)
	if err != nil {
		if !strings.Contains(err.Error(), "max_completion_tokens") { // how a client learns of it
			s.t.Errorf("the service would reject this request: %v", err)
		}
		s.protocol.fail(w, http.StatusBadRequest, err.Error())
		return
	}
	request.Body = string(body)
	s.mutex.Lock()
	s.requests = append(s.requests, request)
	s.mutex.Unlock()

	turn := s.script(request)
	turn.Calls = slices.Clone(turn.Calls)
	for i := range turn.Calls {
		turn.Calls[i].ID = fmt.Sprintf("call_%d_%d", request.Turn, i)
	}
	turn.Usage = cmp.Or(turn.Usage, model.Usage{Input: len(body) / 4, Output: len(encode(turn)) / 4})
	switch turn.Fault {
	case RateLimit:
		w.Header().Set("Retry-After", "3600")
		s.protocol.fail(w, http.StatusTooManyRequests, "rate limit reached")
	case Overloaded:
		s.protocol.fail(w, http.StatusServiceUnavailable, "overloaded")
	case TooLong:
		s.protocol.fail(w, http.StatusBadRequest, s.protocol.tooLong())
	default:
		s.stream(w, r, turn)
	}
}

func (s *Server) stream(w http.ResponseWriter, r *http.Request, turn Turn) {
	w.Header().Set("Content-Type", "text/event-stream")
	s.protocol.begin(events{w}, turn)
	switch turn.Fault {
	case ErrorEvent:
		s.protocol.interrupt(events{w})
	case Stall:
		<-r.Context().Done()
	case HangUp:
	default:
		s.protocol.finish(events{w}, turn)
	}
}

type object = map[string]any

// events writes server-sent events. A client that has gone is no concern of the script's.
type events struct{ w http.ResponseWriter }

func (e events) send(name, data string) {
	if name != "" {
		name = "event: " + name + "\n"
	}
	_, _ = fmt.Fprintf(e.w, "%sdata: %s\n\n", name, data)
	_ = http.NewResponseController(e.w).Flush()
}

func respond(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, encode(body))
}

func encode[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// halves splits a text as a stream would, without regard to its meaning.
func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

// strictly decodes a request, and fails on a field that the service does not take.
func strictly[T any](body []byte) (request T, err error) {
	decoder := json.NewDecoder(strings.NewReader(string(body)))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&request)
	return request, err
}

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func (r *Request) addTool(name string, schema object) error {
	if !toolName.MatchString(name) || slices.Contains(r.Tools, name) || schema["type"] != "object" {
		return fmt.Errorf("tool %q needs a plain name of its own and the schema of an object", name)
	}
	r.Tools = append(r.Tools, name)
	return nil
}
