// Package scripted stands in for a model's service in tests. A loopback server speaks a
// provider's wire protocol, streams the turns that a script gives it, and rejects the requests
// that the provider documents as invalid.
package scripted

import (
	"cmp"
	"crypto/sha256"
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

// Service is the real server that one stands in for.
type Service string

// The services. All but the first two speak Chat Completions.
const (
	Anthropic  Service = "anthropic"
	OpenAI     Service = "openai"     // takes tools through the Responses API only
	Compatible Service = "compatible" // with reasoning it takes no max_tokens
	DeepSeek   Service = "deepseek"   // wants reasoning_content back
	Gemini     Service = "gemini"     // wants thought_signature back, numbers no call, and wraps its errors in a list
	LiteLLM    Service = "litellm"    // gives no finish_reason
	Ollama     Service = "ollama"     // cuts a prompt that does not fit, without a word
	VLLM       Service = "vllm"       // refuses a max_tokens that does not fit beside the prompt
)

// Protocols has a service for each protocol, and Services has them all.
var (
	Protocols = []Service{Anthropic, OpenAI, Compatible}
	Services  = append(slices.Clone(Protocols), DeepSeek, Gemini, LiteLLM, Ollama, VLLM)
)

// Request is what the script sees of a valid request.
type Request struct {
	System    string
	Prompt    string // the first message
	Last      string // the last message, or the results of the last turn's calls
	Tools     []string
	Turn      int // how many replies the conversation holds
	MaxTokens int
	Cached    bool // it asks for prompt caching, or the protocol always caches
	Tokens    int  // of the prompt, at four bytes each
	Cut       bool // the model saw only a part of it
	Body      string

	seal string // with which the reply's thought is signed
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
	TooLong          // in the provider's words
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
	URL    string // a base_url
	Window int    // its context, in tokens; set it before the first request

	service   Service
	protocol  protocol
	script    func(Request) Turn
	t         testing.TB
	mutex     sync.Mutex
	requests  []Request
	overflows int
}

type protocol interface {
	path() string
	parse(header http.Header, body []byte) (Request, error)
	fail(w http.ResponseWriter, status int, message string)
	overflow(w http.ResponseWriter, r Request, window int)
	begin(w events, turn Turn)
	interrupt(w events)
	finish(w events, r Request, turn Turn)
}

// Start serves the script until the test ends. It points the vendors' own variables away from
// their services, so that no test can reach one.
func Start(t testing.TB, service Service, script func(Request) Turn) *Server {
	s := &Server{Window: 1_000_000, service: service, script: script, t: t}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	switch service {
	case Anthropic:
		s.protocol, s.URL = messages{}, server.URL
	case OpenAI:
		s.protocol = responses{}
	default:
		s.protocol = completions{service}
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
	provider := cmp.Or(map[Service]string{Anthropic: "anthropic", OpenAI: "openai, api: responses"}[s.service], "openai")
	return fmt.Appendf(nil, "roles: {default: {provider: %s, model: scripted-1, base_url: %q, api_key_env: %s, price: {input: 2, output: 10}, %s}}",
		provider, s.URL, KeyEnv, strings.Join(settings, ", "))
}

// Overflows counts the requests that did not fit the window.
func (s *Server) Overflows() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.overflows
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
	case key != Key && s.service == Gemini:
		s.protocol.fail(w, http.StatusBadRequest, "Please pass a valid API key")
	case key != Key: // some services do echo it
		s.protocol.fail(w, http.StatusUnauthorized, "invalid API key: "+key)
	case route == "GET /v1/models":
		respond(w, http.StatusOK, object{"data": []object{{"id": "scripted-1"}}})
	case route == "POST "+s.protocol.path():
		s.reply(w, r)
	case route == "POST /v1/chat/completions" && s.service == OpenAI:
		s.protocol.fail(w, http.StatusBadRequest, "Function tools are not supported for this model in /v1/chat/completions. Please use /v1/responses instead.")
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
	request.Body, request.Tokens = string(body), len(body)/4
	if !s.admit(&request) {
		s.protocol.overflow(w, request, s.Window)
		return
	}
	turn := s.script(request)
	turn.Calls = slices.Clone(turn.Calls)
	for i := range turn.Calls {
		turn.Calls[i].ID = fmt.Sprintf("call_%d_%d", request.Turn, i)
	}
	turn.Usage = cmp.Or(turn.Usage, model.Usage{Input: request.Tokens, Output: len(encode(turn)) / 4})
	switch turn.Fault {
	case RateLimit:
		w.Header().Set("Retry-After", "3600")
		s.protocol.fail(w, http.StatusTooManyRequests, "rate limit reached")
	case Overloaded:
		s.protocol.fail(w, http.StatusServiceUnavailable, "overloaded")
	case TooLong:
		s.protocol.overflow(w, request, s.Window)
	default:
		s.stream(w, r, request, turn)
	}
}

// admit records a request if the service makes room for it.
func (s *Server) admit(r *Request) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if r.Tokens > s.Window || s.service == VLLM && r.Tokens+r.MaxTokens > s.Window {
		if s.overflows++; s.service != Ollama {
			return false
		}
		r.Tokens, r.Cut = s.Window/2, true
	}
	s.requests = append(s.requests, *r)
	return true
}

func (s *Server) stream(w http.ResponseWriter, r *http.Request, request Request, turn Turn) {
	w.Header().Set("Content-Type", "text/event-stream")
	s.protocol.begin(events{w}, turn)
	switch turn.Fault {
	case ErrorEvent:
		s.protocol.interrupt(events{w})
	case Stall:
		<-r.Context().Done()
	case HangUp:
	default:
		s.protocol.finish(events{w}, request, turn)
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

func respond[T any](w http.ResponseWriter, status int, body T) {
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

// Every reply opens with this thought, which must come back untouched.
const thought = "Let me think."

// sealOf signs what came before a thought, which then cannot be changed.
func sealOf[T any](before []T) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(encode(before))))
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
