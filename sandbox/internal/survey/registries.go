package survey

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"bulkhead/sandbox"
)

// answerTime bounds the wait for a toolchain. One that is late is asked again at the next start.
const answerTime = 20 * time.Second

// question asks one toolchain for its registries.
type question struct {
	Program string
	Args    []string
	// Stamps change when the program or a file that it ships does.
	Stamps []string
	read   func(answer string) []string
}

// answer is what is remembered of one question.
type answer struct {
	Version    int      `json:"version"`
	Registries []string `json:"registries"`
}

// ask queues a question, unless a worker could have written part of the program.
func (s *finder) ask(q question, files ...string) {
	if !s.query.Packages {
		return
	}
	if name := filepath.Base(q.Program); q.Program != "" && s.formerWorkspace(q.Program) != "" {
		q.Program = ""
		for _, dir := range slices.Backward(s.safePath()) {
			if hasAny(dir, name) {
				q.Program = filepath.Join(dir, name)
			}
		}
	}
	real := s.trusted(q.Program)
	if real == "" || s.formerWorkspace(real) != "" {
		return
	}
	// Beside a program lie its libraries, and beside a shim the programs that it runs.
	for _, prefix := range []string{prefixOf(q.Program), prefixOf(real)} {
		for _, part := range []string{"bin", "lib", "lib64", "libexec", "versions", "installs", "plugins", "tools"} {
			if slices.ContainsFunc(s.writable, func(path string) bool { return sandbox.Within(path, filepath.Join(prefix, part)) }) {
				return
			}
		}
	}
	for _, file := range append(files, real, filepath.Join(prefixOf(q.Program), "version")) {
		if info, err := os.Stat(file); err == nil {
			q.Stamps = append(q.Stamps, fmt.Sprint(file, info.Size(), info.ModTime().UnixNano()))
		}
	}
	s.questions = append(s.questions, q)
}

// safePath is PATH less what any project's worker could have written.
func (s *finder) safePath() []string {
	return slices.DeleteFunc(slices.Clone(s.path), func(dir string) bool { return s.formerWorkspace(dir) != "" })
}

// registries adds the toolchains' answers to what their settings named.
func (s *finder) registries() []string {
	if !s.query.Packages {
		return nil
	}
	answers := make([][]string, len(s.questions))
	var wg sync.WaitGroup
	for i, q := range s.questions {
		wg.Go(func() { answers[i] = s.answerTo(q) })
	}
	wg.Wait()
	found := publicURLs(strings.Join(slices.Concat(append(answers, s.build.Registries)...), " "))
	found = slices.DeleteFunc(found, func(address string) bool {
		return !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://")
	})
	slices.Sort(found)
	return slices.Compact(found)
}

// answerTo remembers each answer by all that the program is given.
func (s *finder) answerTo(q question) []string {
	env := slices.DeleteFunc(slices.Clone(s.build.Env), func(entry string) bool {
		return strings.Contains(entry, s.project) || strings.Contains(entry, s.facts.Workspace)
	})
	env = append(env, "PATH="+strings.Join(s.safePath(), string(filepath.ListSeparator)), "GOTOOLCHAIN=local", "GOFLAGS=", "GOWORK=off")
	given, _ := json.Marshal([]any{q, env, s.settings}) // only strings
	sum := sha256.Sum256(given)
	dir, name := filepath.Join(s.facts.CacheDir, "registries"), hex.EncodeToString(sum[:16])+".json"

	var known answer
	if json.Unmarshal([]byte(readSmall(filepath.Join(dir, name))), &known) == nil && known.Version == 1 {
		return known.Registries
	}
	output, err := s.put(q, env, dir)
	if err != nil {
		return nil
	}
	known = answer{Version: 1, Registries: publicURLs(strings.Join(q.read(output), " "))}
	text, _ := json.Marshal(known)
	_ = replaceIn(dir, name, string(text)) // it is asked again next time
	return known.Registries
}

// put runs a toolchain in an empty folder, with a home of its own that holds the
// user's settings less their secrets. So it reads nothing of the project's, and
// its logs and counters stay out of the user's home.
func (s *finder) put(q question, env []string, dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	home, err := os.MkdirTemp(dir, "home-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(home)
	empty := filepath.Join(home, "empty")
	if err := os.Mkdir(empty, 0o700); err != nil {
		return "", err
	}
	// Go would leave a process behind to look after its counters.
	_ = replaceIn(home, ".config/go/telemetry/mode", "off")
	for name, text := range s.settings {
		if err := replaceIn(home, name, text); err != nil {
			return "", err
		}
	}
	// Shims look for a version in the folders above.
	if sandbox.Within(dir, append([]string{s.facts.Workspace}, s.facts.AllowWrite...)...) {
		empty = string(filepath.Separator)
	}
	ctx, cancel := context.WithTimeout(context.Background(), answerTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, q.Program, q.Args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = empty, append(env, "HOME="+home), time.Second
	output, err := cmd.Output()
	if ctx.Err() == nil && cmd.ProcessState != nil && cmd.ProcessState.ExitCode() > 0 {
		return "", nil // such as a Python with no pip, which will say the same next time
	}
	return string(output), err
}
