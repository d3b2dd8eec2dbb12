package wizard

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"bulkhead/supervisor/api"
)

// machine answers for the addresses that it has, and connects to nothing.
type machine map[string]string

func (m machine) RoundTrip(r *http.Request) (*http.Response, error) {
	if body, ok := m[r.URL.String()]; ok {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
	return nil, errors.New("connection refused")
}

func TestServersAreFoundOnTheirUsualPorts(t *testing.T) {
	t.Setenv("OLLAMA_HOST", "")
	t.Setenv("BULKHEAD_LOCAL_SERVERS", "")
	client := &http.Client{Transport: machine{
		"http://localhost:11434/v1/models": `{"data":[{"id":"qwen3:8b"},{"id":"nomic-embed-text"},{"id":"\u001b[2J"}]}`,
		"http://localhost:1234/v1/models":  `{"data":[{"id":"google/gemma"}]}`,
		"http://localhost:8080/v1/models":  `<html>someone's web app`,
	}}
	want := "[{Ollama ollama http://localhost:11434/v1 [qwen3:8b]} {LM Studio compatible http://localhost:1234/v1 [google/gemma]}]"
	if got := fmt.Sprint(answering(t.Context(), client, localServers())); got != want {
		t.Error(got)
	}
}

func TestVariablesAimTheSearch(t *testing.T) {
	for set, want := range map[[2]string][]string{
		{"", "none"}:                       nil,
		{"0.0.0.0", "None"}:                {"http://localhost:11434/v1"},
		{":9", "box:7, https://b.example"}: {"http://localhost:9/v1", "http://box:7/v1", "https://b.example/v1"},
		{"http://[::1]:9/", "a:1/api"}:     {"http://[::1]:9/v1", "http://a:1/api"},
	} {
		t.Setenv("OLLAMA_HOST", set[0])
		t.Setenv("BULKHEAD_LOCAL_SERVERS", set[1])
		var got []string
		for _, s := range localServers() {
			got = append(got, s.baseURL)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: %q", set, got)
		}
	}
}

func TestNeeded(t *testing.T) {
	for message, want := range map[string]bool{
		"no model is set up\nSet…": true, "no key for groq: GROQ_API_KEY is not set": true, "the provider ollama has no default model\nName one": true,
		"the provider compatible needs an address": true, "the provider bedrock needs a region": true, "config.toml:1: bad profile": false,
	} {
		if Needed(fmt.Errorf("opening: %w", &api.Error{Message: message, Usage: true})) != want {
			t.Errorf("%q: want %v", message, want)
		}
	}
}
