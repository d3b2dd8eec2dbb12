// Package cron tests scheduled jobs and shared sessions through the real programs, on SQLite and on PostgreSQL.
package cron

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/store/pgtest"
)

func TestMain(m *testing.M) { harness.Main(m, pgtest.Stop) }

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	harness.Must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func useModel(u *harness.User, model *scripted.Server) {
	u.Env = append(u.Env, "BULKHEAD_PROVIDER=anthropic", "BULKHEAD_MODEL=scripted", "BULKHEAD_BASE_URL="+model.URL)
}

type job struct {
	Name, Timezone, Profile, Prompt, Next string
	MaxCost                               float64 `json:"max_cost"`
	Runs                                  []relayed.Run
}

func jobs(t *testing.T, u *harness.User) []job {
	t.Helper()
	return decode[[]job](t, harness.Expect(t, u.Run("cron", "list", "--json"), 0))
}

type server struct {
	*harness.Running
	t   *testing.T
	url string
}

func serve(t *testing.T, u *harness.User, flags ...string) server {
	t.Helper()
	s := server{Running: u.Start(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...), t: t}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.Output())
		}
	})
	harness.Eventually(t, "the server to listen", func() bool {
		out, _ := s.Output()
		line, _, whole := strings.Cut(out, "\n")
		s.url = strings.TrimPrefix(line, "Listening on ")
		return whole
	})
	return s
}

func (s server) stop() {
	harness.Must(s.t, s.Cmd.Process.Signal(syscall.SIGTERM))
	harness.Expect(s.t, s.Wait(), 0)
}

func (s server) logged(text string) int {
	_, log := s.Output()
	return strings.Count(log, text)
}

func (s server) waitFor(text string) {
	s.t.Helper()
	harness.Eventually(s.t, "the log to say "+text, func() bool { return s.logged(text) > 0 })
}

func (s server) get(token, path string) (status int, body string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, strings.TrimSuffix(s.url, "/")+"/api/v1"+path, nil)
	harness.Must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	harness.Must(s.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	harness.Must(s.t, err)
	return response.StatusCode, string(content)
}
