package model

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

// HTTPClient returns the client that a provider's SDK sends its requests through. A request
// fails with a *Failure when its status is not a success, so no redirect takes the key elsewhere,
// or when nothing has arrived for as long as silence says. Keep-alives count, which the SDKs hide.
func (m Model) HTTPClient(silence func() time.Duration) *http.Client {
	return &http.Client{Transport: transport{m, silence}}
}

type transport struct {
	model   Model
	silence func() time.Duration
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	body := &watched{ctx: ctx, cancel: cancel, limit: t.silence()}
	body.alarm = time.AfterFunc(body.limit, func() {
		cancel(&Failure{Trouble: Stalled, Message: fmt.Sprintf("nothing arrived for %s", body.limit.Round(100*time.Millisecond))})
	})
	response, err := http.DefaultTransport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		defer body.release()
		return nil, body.explain(err)
	}
	body.ReadCloser, response.Body = response.Body, body
	if response.StatusCode >= http.StatusMultipleChoices {
		failure := t.model.failureIn(response)
		_ = response.Body.Close() // the failure is what matters
		return nil, failure
	}
	return response, nil
}

// watched is a response's body that must keep arriving.
type watched struct {
	io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	limit  time.Duration
	alarm  *time.Timer
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	if err != nil {
		return n, w.explain(err)
	}
	w.alarm.Reset(w.limit)
	return n, nil
}

func (w *watched) Close() error {
	defer w.release()
	return w.ReadCloser.Close()
}

func (w *watched) explain(err error) error {
	if cause := context.Cause(w.ctx); cause != nil {
		return cause
	}
	return err
}

func (w *watched) release() {
	w.alarm.Stop()
	w.cancel(nil)
}
