package store

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
)

func TestIndexFollowsTheFiles(t *testing.T) {
	eachEngine(t, func(t *testing.T, u *harness.User) {
		filler := strings.Repeat("// nothing of interest is said in this line\n", 30) + "\n"
		u.Write("net/client.go", filler+"func retryHTTPRequest() {}\n")
		u.Write("dos.txt", "\xef\xbb\xbfsaved on\r\nWindows 数据库连接池\r\n")
		u.Write("long.txt", strings.Repeat("padding ", 5000)+"narwhal "+strings.Repeat("padding ", 5000))
		u.Write("gone.txt", "ephemeral")
		u.Write("image.bin", "\x00ephemeral")
		u.Write("huge.txt", strings.Repeat("ephemeral\n", 120_000))
		manual := u.Write(filepath.Join(u.Root, "papers/manual.md"), "The walrus sleeps.")
		u.Settings(fmt.Sprintf("documents = [%q]", filepath.Dir(manual)))
		harness.Play(t, u, nil, harness.Fails("knowledge_search", `{"query":"x"}`, "bulkhead index"))

		first := index(t, u)
		wantCounts(t, first, 6, 6, 0)
		harness.Fits(t, fmt.Sprint(first.Warnings), "over 1 MiB are left out: 1")
		wantCounts(t, index(t, u), 6, 0, 0)
		harness.Play(t, u, nil, finds(`where are "requests" retried? (OR -x*`, "net/client.go:32-32\nfunc retryHTTPRequest", "!changed"),
			finds("连接池", "dos.txt:1-2\nsaved on\nWindows"), finds("walrus", manual+":1-1"), finds("narwhal", "[a line of 80008 bytes]", " narwhal "),
			finds("ephemeral", "gone.txt", "!image", "!huge"), finds("'\\", "Nothing"), harness.Fails("knowledge_search", `{"query":" "}`, "empty"))

		u.Write("net/client.go", "func retryLater() {}\n")
		u.Write("new.txt", "a walrus too")
		harness.Must(t, os.Remove(filepath.Join(u.Workspace, "gone.txt")))
		u.Settings("")
		harness.Play(t, u, nil, finds("retry", "client.go:1-1 (changed since it was indexed)\nfunc retryLater"), finds("ephemeral walrus", "Nothing"))
		wantCounts(t, index(t, u), 5, 2, 2)
		harness.Play(t, u, nil, finds("walrus retry", "new.txt", "retryLater", "!changed"))
		harness.Fits(t, harness.Expect(t, u.Run("index", "--rebuild"), 0), "Indexed 5 of 5 files")
	})
}

// embeddings is a provider whose vectors know that a walrus is a seal.
type embeddings struct {
	mu    sync.Mutex
	heard []string
	// refuse, if set, may answer a request with a status of its own.
	refuse atomic.Pointer[func(*http.Request) int]
}

func serveEmbeddings(t *testing.T, u *harness.User) *embeddings {
	e := new(embeddings)
	server := httptest.NewServer(e)
	t.Cleanup(server.Close)
	u.Env = append(u.Env, "BULKHEAD_EMBEDDING_MODEL=vectors", "BULKHEAD_EMBEDDING_PROVIDER=compatible", "BULKHEAD_EMBEDDING_BASE_URL="+server.URL+"/v1")
	return e
}

func (e *embeddings) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var asked struct{ Input []string }
	if json.NewDecoder(r.Body).Decode(&asked) != nil || r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer "+harness.Key {
		http.Error(w, "not an embeddings request", http.StatusBadRequest)
		return
	}
	if refuse := e.refuse.Load(); refuse != nil {
		if status := (*refuse)(r); status != 0 {
			http.Error(w, "out of credit", status)
			return
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	var items []string
	for i, text := range asked.Input {
		vector := "[-0.1,0.9]"
		if strings.Contains(text, "walrus") || strings.Contains(text, "seal") {
			vector = "[0.8,0]"
		}
		items = append([]string{fmt.Sprintf(`{"index":%d,"embedding":%s}`, i, vector)}, items...)
	}
	e.heard = append(e.heard, asked.Input...)
	fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(items, ","))
}

func (e *embeddings) all() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return strings.Join(e.heard, "\n")
}

func TestEmbeddingsJoinKeywordsAndMayFail(t *testing.T) {
	eachEngine(t, func(t *testing.T, u *harness.User) {
		provider := serveEmbeddings(t, u)
		u.Write("a.md", "The walrus sleeps.")
		u.Write("b.md", "An invoice.")
		u.Write("c.md", "A timetable.")
		broke := new(func(*http.Request) int { return http.StatusPaymentRequired })
		provider.refuse.Store(broke)
		done := index(t, u)
		wantCounts(t, done, 3, 3, 0)
		harness.Fits(t, fmt.Sprint(done.Warnings), "keywords alone", "402 out of credit")
		harness.Play(t, u, nil, finds("seal invoice", "b.md", "!a.md", "3 of 3 files have no embeddings"))

		var tries atomic.Int32
		provider.refuse.Store(new(func(*http.Request) int { return map[int32]int{1: http.StatusTooManyRequests}[tries.Add(1)] }))
		if done = index(t, u); done.Embedded != 3 || done.Warnings != nil {
			t.Errorf("%+v", done)
		}
		wantCounts(t, index(t, u), 3, 0, 0)
		harness.Play(t, u, nil, finds("seal invoice", "a.md", "b.md", "!c.md", "!keywords"))

		provider.refuse.Store(broke)
		harness.Play(t, u, nil, finds("seal invoice", "b.md", "!a.md", "Searched by keywords alone", "out of credit"))
	})
}

func TestSecretsStayOutOfTheIndex(t *testing.T) {
	t.Parallel()
	const token = "tok-93bd07e1c55a4f28"
	u := newUser(t)
	provider, papers := serveEmbeddings(t, u), filepath.Join(u.Root, "papers")
	u.Write(".env", "# walrus unseen\nAPI_TOKEN="+token+"\n")
	u.Write(".gitignore", "build/\n")
	for _, name := range []string{"build/out", "private/plan", "asked/plan", "x.tfvars", papers + "/.env", papers + "/.config/login", papers + "/y.tfvars", u.Root + "/outside"} {
		u.Write(name, "walrus unseen")
	}
	u.Write(papers+"/site.pem", "walrus unseen\n-----BEGIN PRIVATE KEY-----\n")
	harness.Must(t, os.Link(filepath.Join(u.Workspace, ".env"), filepath.Join(u.Workspace, "alias")))
	harness.Must(t, os.Symlink(u.Root+"/outside", filepath.Join(u.Workspace, "link")))
	// Showing .env to commands makes its values known secrets.
	u.Write("leaky.md", "walrus copied "+token+" and "+harness.Key)
	for _, name := range []string{"hidden-later", "barred-later", "swapped", papers + "/paper"} {
		u.Write(name, "walrus in "+filepath.Base(name))
	}
	settings := func(hide, deny string) {
		u.Settings(fmt.Sprintf("allow_env = ['.env']\ndocuments = [%q]\nhide = ['*.tfvars', %s]\ndeny = ['read(private/**)', %s]\nask = ['read(asked/**)']", papers, hide, deny))
	}
	settings("", "")
	index(t, u)
	harness.Play(t, u, nil, finds("walrus "+token, "in hidden-later", "in barred-later", "in swapped", "in paper", "copied [redacted] and [redacted]", "!unseen"))
	harness.Fits(t, provider.all(), "walrus copied", "in paper", "!unseen", "!"+token, "!"+harness.Key)
	indexes, _ := filepath.Glob(inStore(u, "index-*.db"))
	harness.Fits(t, u.Read(indexes[0]), "leaky.md", "!unseen", "!93bd07e1", "!private/plan")

	settings("'hidden-later'", "'read(barred-later)'")
	harness.Must(t, os.Rename(filepath.Join(u.Workspace, "link"), filepath.Join(u.Workspace, "swapped")))
	harness.Play(t, u, nil, finds("walrus", "leaky.md", "!later", "!swapped", "!unseen"))
	if done := index(t, u); done.Removed != 3 {
		t.Errorf("%+v", done)
	}

	// With no rule against them, the same files are indexed.
	u.Settings(fmt.Sprintf("documents = [%q]", papers))
	u.Write(".gitignore", "")
	index(t, u)
	harness.Fits(t, provider.all(), "build/out", "private/plan", "asked/plan", "y.tfvars", "!.env", "!alias")
}

func TestAnInterruptedIndexGoesOn(t *testing.T) {
	t.Parallel()
	const files = 12
	u := newUser(t)
	provider := serveEmbeddings(t, u)
	for n := range files {
		u.Write(fmt.Sprintf("%02d.txt", n), strings.Repeat("some words in a line of a file\n", 2000))
	}
	// The provider stalls once it has had half of the files.
	provider.refuse.Store(new(func(r *http.Request) int {
		if strings.Contains(provider.all(), "06.txt") {
			<-r.Context().Done()
		}
		return 0
	}))
	running := u.Start("index")
	harness.Eventually(t, "the provider's stall", func() bool { return strings.Contains(provider.all(), "06.txt") })
	harness.Must(t, running.Cmd.Process.Signal(os.Interrupt))
	if r := running.Wait(); r.Code != 130 || !strings.Contains(r.Stderr, "of 12 files") {
		t.Fatal(r)
	}
	provider.refuse.Store(nil)
	if done := index(t, u); done.Indexed == 0 || done.Indexed > files-4 {
		t.Errorf("%+v", done)
	}
	wantCounts(t, index(t, u), files, 0, 0)
}

func TestARemoteWorkspaceIsIndexedHere(t *testing.T) {
	t.Parallel()
	host, u := sshtest.Start(t, sshtest.Options{}), newUser(t)
	host.Run(t, "mkdir -p /srv/app /srv/papers; cd /srv; echo walrus code >app/a.go; echo walrus unseen >app/.env; echo walrus paper >papers/b.md")
	u.Settings("documents = ['/srv/papers']")
	flags := []string{"--remote", host.Alias + ":/srv/app", "--ssh-config", host.Config}
	wantCounts(t, index(t, u, flags...), 2, 2, 0)
	harness.Play(t, u, append(flags, writing...), finds("walrus", "a.go:1-1\nwalrus code", "/srv/papers/b.md", "!unseen"), harness.Works("remember", `{"text":"one"}`))
	if here, _ := filepath.Glob(inStore(u, "*.db")); len(here) != 2 {
		t.Errorf("the store here has %q", here)
	}
}

func TestAMissingDocumentsFolderStopsNothing(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	papers := filepath.Join(u.Root, "unmounted/papers")
	u.Settings(fmt.Sprintf("documents = [%q]", papers))
	u.Write("a.md", "walrus here")
	done := index(t, u)
	wantCounts(t, done, 1, 1, 0)
	harness.Fits(t, strings.Join(done.Warnings, "\n"), "there is no folder "+papers)
	harness.Play(t, u, nil, finds("walrus", "walrus here"))

	u.Write(papers+"/b.md", "walrus there")
	wantCounts(t, index(t, u), 2, 1, 0)
}
