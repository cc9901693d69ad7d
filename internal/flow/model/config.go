package model

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/state/config"
)

// ConfigName is the configuration's file in the user's folder.
const ConfigName = "model_config.yaml"

// DefaultRole serves every role that the configuration does not name.
const DefaultRole = "default"

//go:embed model_config.yaml
var defaults []byte

// Provider names a wire protocol.
type Provider string

// The providers.
const (
	Anthropic Provider = "anthropic"
	OpenAI    Provider = "openai" // or anything that speaks one of its APIs
)

// API names one of OpenAI's two protocols.
type API string

// The APIs.
const (
	Responses API = "responses" // the only one through which the vendor's current models take tools
	Chat      API = "chat"      // Chat Completions, which other servers speak
)

// vendor is a provider's own service, which is used when no base_url is given.
type vendor struct {
	baseURL, baseURLEnv, keyEnv string
	cacheRead, cacheWrite       float64 // as multiples of the price of input
}

var vendors = map[Provider]vendor{
	Anthropic: {"https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", 0.1, 1.25},
	OpenAI:    {"https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY", 1, 1},
}

// Config is a model_config.yaml with its gaps filled.
type Config struct {
	Roles map[string]Model `yaml:"roles"`
}

// Model says which model takes a role, and how to reach it. It names the key but never holds it.
type Model struct {
	Provider     Provider      `yaml:"provider"`
	API          API           `yaml:"api"` // empty for Anthropic
	ID           string        `yaml:"model"`
	BaseURL      string        `yaml:"base_url"`
	KeyEnv       string        `yaml:"api_key_env"` // empty for an endpoint that takes no key
	Price        *Price        `yaml:"price"`
	MaxTokens    int           `yaml:"max_tokens"`     // of one reply
	Window       int           `yaml:"context_window"` // in tokens; 0 if it is not known
	Effort       string        `yaml:"effort"`
	StallTimeout time.Duration `yaml:"stall_timeout"`
}

// Parse reads a configuration over the defaults. An empty text gives the defaults alone.
func Parse(name string, text []byte) (Config, error) {
	var builtin, user Config
	if err := errors.Join(config.Decode(defaults, &builtin), config.Decode(text, &user)); err != nil {
		return Config{}, hint.Wrap(fmt.Errorf("%s: %w", name, err), "docs/models.md lists the keys")
	}
	standard := builtin.Roles[DefaultRole]
	maps.Copy(builtin.Roles, user.Roles)
	for _, role := range slices.Sorted(maps.Keys(builtin.Roles)) {
		m, err := builtin.Roles[role].complete(standard)
		if err != nil {
			return Config{}, hint.Wrap(fmt.Errorf("%s: role %s: %w", name, role, err), "docs/models.md has examples")
		}
		builtin.Roles[role] = m
	}
	return builtin, nil
}

var variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

func (m Model) complete(standard Model) (Model, error) {
	m.Provider = cmp.Or(m.Provider, standard.Provider)
	vendor, known := vendors[m.Provider]
	if !known {
		return m, fmt.Errorf("provider is %q, but must be %s or %s", m.Provider, Anthropic, OpenAI)
	}
	if m.Provider == standard.Provider && cmp.Or(m.ID, standard.ID) == standard.ID {
		m.ID, m.Price = standard.ID, cmp.Or(m.Price, standard.Price)
	}
	if m.BaseURL == "" { // the vendor's key goes to another endpoint only if the user says so
		m.BaseURL, m.KeyEnv = cmp.Or(os.Getenv(vendor.baseURLEnv), vendor.baseURL), cmp.Or(m.KeyEnv, vendor.keyEnv)
	}
	m.MaxTokens, m.StallTimeout = cmp.Or(m.MaxTokens, 16000), cmp.Or(m.StallTimeout, 50*time.Second)
	price := *cmp.Or(m.Price, &Price{})
	price.CacheRead = cmp.Or(price.CacheRead, price.Input*vendor.cacheRead)
	price.CacheWrite = cmp.Or(price.CacheWrite, price.Input*vendor.cacheWrite)

	// Neither the URL nor the variable's name is echoed: a key may have been pasted there.
	switch endpoint, err := url.Parse(m.BaseURL); {
	case m.ID == "":
		return m, errors.New("it names no model")
	case err != nil || endpoint.Host == "" || !slices.Contains([]string{"http", "https"}, endpoint.Scheme):
		return m, fmt.Errorf("base_url (or %s) is not an http or https URL", vendor.baseURLEnv)
	case m.KeyEnv != "" && !variableName.MatchString(m.KeyEnv):
		return m, fmt.Errorf("api_key_env must be the name of a variable, such as %s, and not the key", vendor.keyEnv)
	case m.Price == nil && m.KeyEnv != "":
		return m, fmt.Errorf("%s has no price, so --max-cost could not hold", m.ID)
	case !(min(price.Input, price.Output, price.CacheRead, price.CacheWrite) >= 0) || min(m.MaxTokens, m.Window) < 0 || m.StallTimeout < 0:
		return m, errors.New("price, max_tokens, context_window and stall_timeout cannot be negative")
	case (price.Input == 0) != (price.Output == 0):
		return m, errors.New("price needs both input and output")
	}
	m.Price = &price
	return m.withAPI()
}

func (m Model) withAPI() (Model, error) {
	switch {
	case m.Provider != OpenAI && m.API != "":
		return m, fmt.Errorf("api is for provider %s only", OpenAI)
	case m.Provider != OpenAI, m.API == Responses, m.API == Chat:
	case m.API != "":
		return m, fmt.Errorf("api is %q, but must be %s or %s", m.API, Responses, Chat)
	case strings.HasSuffix("."+strings.TrimSuffix(strings.ToLower(m.Host()), ":443"), ".api.openai.com"): // it has one for each region
		m.API = Responses
	default:
		m.API = Chat
	}
	return m, nil
}

// Only returns a configuration in which one model takes every role. An ID that no role has is
// asked for at the default role's endpoint, if that is free.
func (c Config) Only(id string) (Config, error) {
	chosen := c.Roles[DefaultRole]
	for _, role := range slices.Sorted(maps.Keys(c.Roles)) {
		if chosen.ID != id && c.Roles[role].ID == id {
			chosen = c.Roles[role]
		}
	}
	if chosen.ID != id && (chosen.KeyEnv != "" || !chosen.Free()) {
		return Config{}, hint.Wrap(fmt.Errorf("%s has no known price at %s, so --max-cost could not hold", id, chosen.Host()),
			"give it a role in %s, with its price; docs/models.md has examples", ConfigName)
	}
	chosen.ID = id
	return Config{Roles: map[string]Model{DefaultRole: chosen}}, nil
}

// For returns the model that takes the role.
func (c Config) For(role string) Model {
	return cmp.Or(c.Roles[role], c.Roles[DefaultRole])
}

// Redact removes every configured key from the text.
func (c Config) Redact(text string) string {
	for _, m := range c.Roles {
		text = m.Redact(text)
	}
	return text
}

// Key reads the model's key from the environment.
func (m Model) Key() string { return strings.TrimSpace(os.Getenv(m.KeyEnv)) }

// LacksKey reports whether the model needs a key that is not set.
func (m Model) LacksKey() bool { return m.KeyEnv != "" && m.Key() == "" }

// Free reports whether its tokens cost nothing.
func (m Model) Free() bool { return *m.Price == Price{} }

// Host is where requests go, without any credentials that the URL holds.
func (m Model) Host() string {
	endpoint, _ := url.Parse(m.BaseURL) // Parse has checked it
	return endpoint.Host
}

// shortestKey tells a secret from the placeholder that local servers take, which may be any word.
const shortestKey = 8

// Redact removes the model's key from the text.
func (m Model) Redact(text string) string {
	if key := m.Key(); len(key) >= shortestKey {
		return strings.ReplaceAll(text, key, "[key]")
	}
	return text
}
