//go:build linux

// Package httpapi tests `bulkhead serve` and `bulkhead token`. Every answer and event is held to docs/openapi.yaml.
package httpapi

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/cmd/internal/served"
	"bulkhead/workers/catalog"
)

func TestMain(m *testing.M) { harness.Main(m) }

type description struct {
	*openapi3.T
	router routers.Router
}

// described is the API's file, in which the schemas of sessions and events take no member that they do not name.
var described = sync.OnceValues(func() (d description, err error) {
	if d.T, err = openapi3.NewLoader().LoadFromFile("../../../../docs/openapi.yaml"); err != nil {
		return d, err
	} else if d.router, err = legacy.NewRouter(d.T); err != nil { // it validates the file
		return d, err
	}
	for _, name := range strings.Fields("Error Token Session Event Opened Call Usage Done") {
		d.Components.Schemas[name].Value.AdditionalProperties.Has = new(false)
	}
	return d, nil
})

// checker fails the test for an answer that the file does not describe.
type checker struct {
	t    *testing.T
	next http.RoundTripper
}

func (c checker) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, err := c.next.RoundTrip(r)
	d, fault := described()
	if err != nil || fault != nil {
		return answer, err
	}
	bare := r.Clone(r.Context())
	bare.URL.Scheme, bare.URL.Host = "", ""
	route, params, fault := d.router.FindRoute(bare)
	if fault != nil {
		if answer.StatusCode < http.StatusBadRequest {
			c.t.Errorf("%s %s is served, and not described: %v", r.Method, r.URL.Path, fault)
		}
		return answer, nil
	}
	var body []byte
	stream := answer.Header.Get("Content-Type") == "text/event-stream"
	if !stream {
		body, err = io.ReadAll(answer.Body)
		answer.Body.Close()
		answer.Body = io.NopCloser(bytes.NewReader(body))
	}
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: bare, PathParams: params, Route: route},
		Status:                 answer.StatusCode, Header: answer.Header, Options: &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: stream},
	}
	if fault := openapi3filter.ValidateResponse(r.Context(), input.SetBodyBytes(body)); fault != nil {
		c.t.Errorf("%s %s: %.600s", r.Method, r.URL.Path, fault)
	} else if answer.StatusCode < http.StatusBadRequest && route.Operation.Responses.Status(answer.StatusCode) == nil {
		c.t.Errorf("%s %s: status %d is not described", r.Method, r.URL.Path, answer.StatusCode)
	}
	return answer, err
}

// obey is a model that takes a prompt such as `bash {"command":"ls"}` for a call, a line each, and answers with the last result.
// It stalls at "stall", and says any other prompt back.
func obey() scripted.Script {
	asked := map[string]int{}
	return func(r *scripted.Request) scripted.Reply {
		prompt := r.Prompts[len(r.Prompts)-1]
		turn := strings.Join(r.Prompts, "\n")
		if _, again := asked[turn]; !again {
			asked[turn] = len(r.Calls)
		}
		steps, done := strings.Split(prompt, "\n"), len(r.Calls)-asked[turn]
		tool, args, _ := strings.Cut(steps[min(done, len(steps)-1)], " ")
		switch {
		case prompt == "stall":
			return scripted.Reply{Text: "Let me think.", Fault: scripted.Stall}
		case !strings.HasPrefix(args, "{"):
			return scripted.Say("You said: " + strings.Join(r.Prompts, " | "))
		case done >= len(steps):
			return scripted.Say(r.Last().Result)
		}
		return scripted.Do(scripted.Call{Name: tool, Args: args})
	}
}

func use[T any](tool string, args T) string { return tool + " " + scripted.Use(tool, args).Args }

func bash(command string) string { return use("bash", catalog.BashArgs{Command: command}) }

// server is one user's, with its model.
type server struct {
	*harness.User
	t       *testing.T
	model   *scripted.Server
	flags   []string
	running *harness.Running
	url     string
}

func newServer(t *testing.T, flags ...string) *server {
	t.Parallel()
	_, err := described()
	harness.Must(t, err)
	s := &server{User: harness.New(t), t: t, model: harness.Model(t, obey()), flags: flags}
	s.NeedSandbox("auto")
	s.start()
	return s
}

func (s *server) start() {
	s.running = s.Start(slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, scripted.Messages.Flags(s.model.URL), s.flags)...)
	harness.Eventually(s.t, "the server's address", func() bool {
		out, _ := s.running.Output()
		s.url = strings.TrimSpace(strings.TrimPrefix(out, "Listening on "))
		return strings.HasSuffix(out, "\n")
	})
}

func (s *server) token(name string, flags ...string) client {
	s.t.Helper()
	made := s.Run(append([]string{"token", "create", name}, flags...)...)
	if made.Code != 0 || len(strings.Fields(made.Stdout)) != 1 {
		s.t.Fatal(made)
	}
	return s.holding(strings.TrimSpace(made.Stdout))
}

func (s *server) holding(token string) client {
	ctx, cancel := context.WithTimeout(s.t.Context(), 5*time.Minute)
	s.t.Cleanup(cancel)
	return client{served.Client{URL: s.url, Token: token, HTTP: &http.Client{Transport: checker{s.t, &http.Transport{}}}}, s.t, ctx}
}
