// Package hub fetches and reads skills, catalogues, an MCP registry's answers and npm packages. The console
// runs it as a command in a sandbox on an empty workspace, and checks again whatever it takes from there.
package hub

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"bulkhead/workers/catalog/hub"
	"bulkhead/workers/internal/library"
	"bulkhead/workers/internal/text"
	"bulkhead/workers/sdk/plain"
)

const requestTime = time.Minute

// Main does a hub.Job in the current folder, prints the hub.Answer, and returns the exit status.
func Main(encoded string) int {
	var job hub.Job
	var answer hub.Answer
	err := json.Unmarshal([]byte(encoded), &job)
	if err == nil {
		answer, err = do(context.Background(), &http.Client{Transport: &http.Transport{Proxy: proxy}, Timeout: requestTime}, job)
	}
	if err != nil {
		answer = hub.Answer{Fault: text.Clip(err.Error(), 4<<10)}
	}
	if json.NewEncoder(os.Stdout).Encode(answer) != nil {
		return 1
	}
	return 0
}

func do(ctx context.Context, client *http.Client, job hub.Job) (a hub.Answer, err error) {
	switch {
	case job.Catalogue != "":
		a.Entries, err = catalogue(ctx, client, job.Catalogue)
	case job.Fetch != nil:
		a.Skill, err = fetch(ctx, *job.Fetch)
	case job.Describe != "":
		a.Skill = new(hub.Skill)
		*a.Skill, err = library.Describe(os.DirFS(hub.Out), job.Describe)
	case job.Search != nil:
		a.Servers, a.More, err = search(ctx, client, *job.Search)
	case job.LookUp != nil:
		if a.Plan, err = lookUp(ctx, client, *job.LookUp); err == nil && a.Plan.Package != nil {
			a.Plan.Registries, err = registries(ctx, a.Plan.Package.Name)
		}
	case job.Install != nil:
		a.Installed, err = install(ctx, *job.Install)
	default:
		err = errors.New("there is nothing to do")
	}
	return a, err
}

// proxy is the sandbox's for all but its own localhost. Go's own choice passes over every loopback address.
func proxy(r *http.Request) (*url.URL, error) {
	if host := r.URL.Hostname(); host == "localhost" || host == "127.0.0.1" || host == "::1" {
		return nil, nil
	}
	return http.ProxyFromEnvironment(&http.Request{URL: &url.URL{Scheme: r.URL.Scheme, Host: "elsewhere.invalid"}})
}

var errNotFound = errors.New("it answered 404 Not Found")

func get(ctx context.Context, client *http.Client, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	answer, err := client.Do(request)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // less the address, whose query may be a secret
	}
	defer answer.Body.Close()
	switch answer.StatusCode {
	case http.StatusOK:
		return readAll(answer.Body)
	case http.StatusNotFound:
		return nil, errNotFound
	}
	return nil, fmt.Errorf("it answered %d %s", answer.StatusCode, http.StatusText(answer.StatusCode))
}

func readAll(from io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(from, hub.MaxDocument+1))
	if len(content) > hub.MaxDocument {
		return nil, fmt.Errorf("it is over the limit of %d MiB", hub.MaxDocument>>20)
	}
	return content, err
}

// decode reads JSON, however it was saved.
func decode[T any](content []byte) (value T, err error) {
	body, _, err := plain.Prose(content)
	if err == nil {
		err = json.Unmarshal([]byte(body), &value)
	}
	if err != nil {
		return value, fmt.Errorf("it is not the JSON that was expected: %w", err)
	}
	return value, nil
}

// run returns what a program prints, or the start of its complaint.
func run(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	out, complaint := &capped{room: hub.MaxDocument}, &capped{room: 2 << 10, lossy: true}
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, out, complaint, time.Second
	switch err := cmd.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%s is not installed", program)
	case out.full:
		return nil, fmt.Errorf("%s printed over %d MiB", program, hub.MaxDocument>>20)
	case err != nil:
		return nil, fmt.Errorf("%s failed (%w)\n%s", program, err, strings.TrimSpace(complaint.kept.String()))
	}
	return out.kept.Bytes(), nil
}

// capped keeps the start of what it is given. Past that it fails, unless it is lossy.
type capped struct {
	kept        bytes.Buffer
	room        int
	lossy, full bool
}

func (c *capped) Write(p []byte) (int, error) {
	n, _ := c.kept.Write(p[:min(len(p), c.room-c.kept.Len())])
	if c.full = c.full || n < len(p); c.full && !c.lossy {
		return n, io.ErrShortWrite
	}
	return len(p), nil
}
