//go:build linux

// Package dashboard drives real Chromium through the pages of a real `bulkhead serve`. What is done in the browser
// is in testdata. With BULKHEAD_SCREENSHOTS set to a folder, each scene is also saved there.
package dashboard

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/cmd/internal/typescript"
)

func TestMain(m *testing.M) { harness.Main(m, typescript.Remove) }

const settings = "price = {input = 3, output = 15, cache_read = 0.3}\n"

// site is a user with a server.
type site struct {
	*harness.User
	t          *testing.T
	model      *scripted.Server
	server     *harness.Running
	url, token string
}

// newSite has a model that gives each prompt its replies, in order. A prompt is known by its start.
func newSite(t *testing.T, stories map[string][]scripted.Reply) *site {
	t.Parallel()
	s := &site{User: harness.New(t), t: t}
	told := map[string]int{}
	s.model = harness.Model(t, func(r *scripted.Request) scripted.Reply {
		for start, replies := range stories {
			if strings.HasPrefix(r.Prompts[len(r.Prompts)-1], start) {
				told[start]++
				return replies[(told[start]-1)%len(replies)]
			}
		}
		return scripted.Fail(400, "there is no story for that")
	})
	s.configure("")
	return s
}

func (s *site) configure(more string) { s.Settings(settings + more) }

func (s *site) must(args ...string) string {
	s.t.Helper()
	r := s.Run(args...)
	if r.Code != 0 {
		s.t.Fatal(args, r)
	}
	return strings.TrimSpace(r.Stdout)
}

func (s *site) modelFlags(args ...string) []string {
	return slices.Concat(args, scripted.Messages.Flags(s.model.URL))
}

// serve starts the server, on the port that it had before if it had one.
func (s *site) serve(flags ...string) {
	s.t.Helper()
	listen := "127.0.0.1:0"
	if s.url != "" {
		listen = strings.TrimPrefix(s.url, "http://")
	}
	s.server = s.Start(s.modelFlags(append(flags, "serve", "--listen", listen)...)...)
	address := regexp.MustCompile(`(http://[\d.:]+)\S*\n`)
	harness.Eventually(s.t, "the server's address", func() bool {
		stdout, stderr := s.server.Output()
		if found := address.FindStringSubmatch(stdout); found != nil {
			s.url = found[1]
			return true
		} else if strings.HasPrefix(stderr, "bulkhead:") {
			s.t.Fatal(stderr)
		}
		return false
	})
}

// browse plays a scene. It may ask for one of the cues, and waits until that has been done.
func (s *site) browse(scene string, cues map[string]func()) {
	s.t.Helper()
	cmd := s.Program("node", filepath.Join(typescript.Build(s.t), "scenes.js"), scene)
	cmd.Env = append(cmd.Env, "CHROMIUM="+harness.Need(s.t, "chromium"), "SITE="+s.url, "TOKEN="+s.token, "SCREENSHOTS="+os.Getenv("BULKHEAD_SCREENSHOTS"))
	answers, err := cmd.StdinPipe()
	if err != nil {
		s.t.Fatal(err)
	}
	said, err := cmd.StdoutPipe()
	if err != nil {
		s.t.Fatal(err)
	}
	browser, passed := s.Launch(cmd), false
	for lines := bufio.NewScanner(said); lines.Scan(); {
		if passed = lines.Text() == "passed"; !passed {
			cues[lines.Text()]()
			fmt.Fprintln(answers)
		}
	}
	if r := browser.Wait(); r.Code != 0 || !passed {
		_, log := s.server.Output()
		s.t.Fatalf("%s\n--- the server's log\n%s", r, log)
	}
}

func call(tool string, args ...string) scripted.Call {
	named := map[string]string{}
	for pair := range slices.Chunk(args, 2) {
		named[pair[0]] = pair[1]
	}
	return scripted.Use(tool, named)
}
