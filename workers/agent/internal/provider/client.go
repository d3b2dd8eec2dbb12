package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"bulkhead/workers/sdk/trouble"
	"bulkhead/workers/sdk/wire"
)

const (
	// maxDuration ends a stream that is kept alive for ever.
	maxDuration  = time.Hour
	maxErrorBody = 16 << 10
	// linger is how long a finished stream may take to close, so that its
	// connection, and the gateway's to the provider, can be used again.
	linger = 2 * time.Second
)

// Client makes model requests through the supervisor's gateway.
type Client struct {
	transport *http.Transport
	stall     time.Duration
}

// NewClient makes a client that gives a request up after stall without a byte.
func NewClient(dial func() (net.Conn, error), stall time.Duration) *Client {
	return &Client{stall: stall, transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			conn, err := dial()
			if err != nil {
				return nil, err
			}
			return channel{conn}, nil
		},
		DisableCompression:     true,
		MaxResponseHeaderBytes: 64 << 10,
		WriteBufferSize:        64 << 10,
	}}
}

// Close closes the connections that are kept alive.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// channel makes Close end a blocked Read, as net/http expects. yamux's own Close
// only ends the writing half.
type channel struct{ net.Conn }

func (c channel) Close() error {
	return errors.Join(c.SetReadDeadline(time.Unix(1, 0)), c.Conn.Close())
}

// Ask sends the transcript to one of the gateway's hosts and reads the answer. It returns at once when ctx ends.
func (c *Client) Ask(ctx context.Context, host string, transcript *Transcript, show Show) (Reply, *Failure) {
	// The request outlives ctx once its answer is complete.
	call, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { cancel(ctx.Err()) })()
	watchdog := time.AfterFunc(c.stall, func() {
		cancel(&Failure{Kind: Stalled, Reason: fmt.Sprintf("the model sent nothing for %g seconds", c.stall.Seconds())})
	})
	defer watchdog.Stop()
	defer time.AfterFunc(maxDuration, func() { cancel(&Failure{Reason: "the model's answer did not end within an hour"}) }).Stop()

	d := &draft{sink: show, Reply: Reply{Answer: Answer{Stop: Finished}}}
	response, err := c.transport.RoundTrip(newRequest(call, host, transcript))
	if err == nil {
		d.Reached = response.Header.Get(wire.GatewayHeader) == ""
		if err = refusal(response); err == nil {
			err = readStream(response.Body, transcript.dialect, d, func() { watchdog.Reset(c.stall) })
		}
		if err == nil {
			go drain(response.Body, cancel)
			return d.reply(), nil
		}
		defer response.Body.Close()
	}
	cancel(err)
	failure, known := errors.AsType[*Failure](context.Cause(call))
	if !known {
		failure = &Failure{Kind: Transient, Reason: "the connection to the model failed: " + err.Error()}
	}
	return d.reply(), failure
}

func newRequest(ctx context.Context, host string, transcript *Transcript) *http.Request {
	protocol := transcript.config.Model.Protocol
	open, size := transcript.request()
	// It cannot fail: the protocol is one of the three.
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+host+"/"+string(protocol), open())
	request.ContentLength = int64(size)
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(open()), nil }
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "text/event-stream")
	if protocol == wire.Messages && transcript.config.Model.Provider != "vertex" {
		request.Header.Set("Anthropic-Version", "2023-06-01")
	}
	return request
}

// refusal is the failure that a response stands for, or nil if it is a stream.
func refusal(response *http.Response) error {
	gateway, kind := response.Header.Get(wire.GatewayHeader), response.Header.Get("Content-Type")
	document := strings.HasPrefix(kind, "application/json") || strings.HasPrefix(kind, "text/html")
	if gateway == "" && response.StatusCode == http.StatusOK && !document {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status says enough without it
	text, rejection := strings.TrimSpace(string(body)), trouble.Rejection(response, body)
	switch {
	case gateway == wire.GatewayUnreachable:
		if remedy := trouble.Remedy(text); remedy != "" {
			return &Failure{Reason: text + remedy}
		}
		return &Failure{Kind: Transient, Reason: text}
	case gateway != "":
		return &Failure{Reason: text, TooLong: response.StatusCode == http.StatusRequestEntityTooLarge}
	case rejection != "":
		return &Failure{Reason: rejection}
	case response.StatusCode == http.StatusOK:
		if said := parseError(body); said.message != string(body) {
			return said.failure(0)
		}
		return &Failure{Reason: fmt.Sprintf("the model's address answered with a document, not a stream: %q\n"+
			"Check --base-url and --provider, and that the server can stream.", excerpt(string(body), 200))}
	}
	failure := parseError(body).failure(response.StatusCode)
	if response.Header.Get("X-Should-Retry") == "false" {
		failure.Kind = Fatal
	}
	failure.RetryAfter = retryAfter(response.Header, time.Now())
	return failure
}

func drain(body io.ReadCloser, cancel context.CancelCauseFunc) {
	defer cancel(nil)
	defer body.Close()
	defer time.AfterFunc(linger, func() { cancel(nil) }).Stop()
	_, _ = io.CopyN(io.Discard, body, maxErrorBody) // a failure only costs the connection
}
