package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Trouble is a kind of failed request.
type Trouble int

// The kinds of trouble.
const (
	Outage Trouble = iota
	RateLimited
	Stalled
	TooLong     // the conversation does not fit the context window
	KeyRejected // mostly with status 401
	Rejected    // the service understood the request, and will not serve it
)

// Failure is a request that gave no reply.
type Failure struct {
	Trouble    Trouble
	Status     int // 0 unless the service answered with an error
	Message    string
	RetryAfter time.Duration
	Window     int // the tokens that fit, if the service named them
}

func (f *Failure) Error() string { return f.Message }

// ErrBrokenOff is a stream that ended before its reply did.
var ErrBrokenOff = errors.New("the reply broke off")

// FailureOf says what kind of trouble a client's error is. A lost connection, or an error in
// mid-stream, is an outage.
func FailureOf(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // without the URL
	}
	return &Failure{Trouble: Outage, Message: oneLine(err.Error())}
}

// Services agree on the status of an overlong prompt, 400, but not on the words.
var (
	tooLong = regexp.MustCompile(`(?i)prompt is too long|context.(length|window|size|limit)|exceeds the maximum number of tokens`)
	window  = regexp.MustCompile(`(?i)(?:context (?:length|size)(?: is(?: only)?)?|tokens >|tokens allowed) \(?(\d+)`)
	badKey  = regexp.MustCompile(`(?i)API key not valid|pass a valid API key`) // Gemini's, with status 400
)

// failureIn reads a response whose status is an error.
func (m Model) failureIn(response *http.Response) *Failure {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status says enough
	failure := Classify(response.StatusCode, m.Redact(fmt.Sprintf("status %d: %s", response.StatusCode, messageIn(body))))
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		failure.RetryAfter = time.Duration(seconds) * time.Second
	}
	return failure
}

// messageIn unwraps an error's body. Gemini puts it in a list, vLLM may not wrap it, and a proxy answers in HTML.
func messageIn(body []byte) string {
	var envelope struct {
		Message string
		Error   struct{ Message string }
	}
	_ = json.Unmarshal(bytes.Trim(body, "[] \r\n"), &envelope) // then it is shown as it is
	return cmp.Or(envelope.Error.Message, envelope.Message, string(body))
}

// Classify says what kind of trouble a service reports with a status and a message.
func Classify(status int, message string) *Failure {
	failure := &Failure{Trouble: Rejected, Status: status, Message: oneLine(message)}
	switch {
	case status == http.StatusUnauthorized, badKey.MatchString(message):
		failure.Trouble = KeyRejected
	case status == http.StatusTooManyRequests:
		failure.Trouble = RateLimited
	case status == http.StatusRequestEntityTooLarge, tooLong.MatchString(message):
		failure.Trouble = TooLong
		if named := window.FindStringSubmatch(message); named != nil {
			failure.Window, _ = strconv.Atoi(named[1]) // too large a number is as good as none
		}
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		failure.Trouble = Outage
	}
	return failure
}

func oneLine(text string) string {
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(text), " "))
}
