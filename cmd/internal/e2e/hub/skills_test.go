//go:build linux

package hub_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/inspecting"
)

const lockFile = ".agents/skills/.bulkhead-lock.json"

func TestASkillIsShownInstalledPinnedAndRemoved(t *testing.T) {
	u, repo := newUser(t), newRepository(t)
	first := repo.commit(files{"pdf/SKILL.md": skill("pdf", "One."), "pdf/bin/fill.sh": "#!/bin/sh\necho filled\n", "pdf/key": "-> /etc/passwd", "README.md": "Ours."})
	repo.git("", "tag", "-a", "v1", "-m", "v1")
	repo.commit(files{"pdf/SKILL.md": skill("pdf", "Two.")})
	add, dir := "skill add "+serve(t, repo).URL+"/skills", u.home(".agents/skills/pdf")

	u.expect(1, add, "no SKILL.md at its top", "--path pdf")
	u.expect(1, add+" --path pdf --ref v1", "Fills in pdf forms.", first, "scripts    bin/fill.sh", "Bash(git:*) Read (allowed-tools grants nothing)", "left out   key", "add --yes")
	if exists(dir) {
		t.Fatal("it was installed without consent")
	}
	u.expect(0, add+" --path pdf --ref v1 --yes", "Installed pdf")
	if got := u.Read(dir + "/SKILL.md"); got != skill("pdf", "One.") || exists(dir+"/key") || exists(dir+"/README.md") {
		t.Errorf("it holds %q, or too much", got)
	}
	u.expect(0, "exec -- "+dir+"/bin/fill.sh", "filled")

	var lock struct {
		Version int
		Skills  map[string]struct{ Ref, Commit, SHA256 string }
	}
	harness.Must(t, json.Unmarshal([]byte(u.Read(u.home(lockFile))), &lock))
	byHand := u.Launch(u.Program("/bin/sh", "-c", "cd "+dir+" && find . -type f -printf '%P\\0' | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum")).Wait().Stdout
	if pin := lock.Skills["pdf"]; lock.Version != 1 || pin.Ref != "v1" || pin.Commit != first || byHand != pin.SHA256+"  -\n" {
		t.Errorf("%+v, and sha256sum gives %s", lock, byHand)
	}
	u.expect(0, "skill list --check", "intact", first[:12])
	u.expect(0, "skill remove PDF", "Removed pdf.")
	u.expect(0, "skill list", "No skill is installed.")
	if left, _ := os.ReadDir(u.temp); len(left) > 0 || exists(dir) || strings.Contains(u.expect(0, "projects list"), "bulkhead-hub") {
		t.Errorf("something is left: %v", left)
	}
}

func TestAnUpdateShowsTheChangeAndKeepsEdits(t *testing.T) {
	u, repo := newUser(t), newRepository(t)
	first := repo.commit(files{"SKILL.md": skill("pdf", "One."), "old.md": "Old.\n"})
	u.expect(0, "skill add --yes --scope project "+serve(t, repo).URL+"/skills")
	u.expect(0, "skill update", "pdf is up to date.")
	second := repo.commit(files{"SKILL.md": skill("pdf", "Two.\x1b[2J"), "old.md": "", "run.py": "print(1)\n"})
	if card := u.expect(1, "skill update", "-One.", "+Two.", "-Old.", "scripts    run.py", first, second); strings.Contains(card, "\x1b") {
		t.Errorf("an escape reached the terminal: %q", card)
	}
	u.Write(".agents/skills/pdf/old.md", "Mine.\n")
	u.expect(1, "skill list --check", "pdf: changed old.md")
	u.expect(1, "skill update --yes", "has been changed here", "changed old.md")
	u.expect(1, "skill remove pdf", "has been changed here")
	u.expect(0, "skill update --yes --force", "Updated pdf", "Your copy is kept in")
	kept, _ := filepath.Glob(filepath.Join(u.Workspace, ".agents/skills/.kept/pdf-*/old.md"))
	if len(kept) != 1 || u.Read(kept[0]) != "Mine.\n" || !strings.Contains(u.Read(".agents/skills/pdf/SKILL.md"), "Two.") {
		t.Errorf("kept: %q", kept)
	}
	u.expect(0, "skill update pdf --yes --ref "+first, "+One.")
	u.expect(0, "skill list --check", first[:12])
	if left, _ := filepath.Glob(filepath.Join(u.Workspace, ".agents/skills/*")); len(left) != 3 {
		t.Errorf("want the skill, the lock file and the kept copies: %q", left)
	}
}

func TestARepositoryCannotWriteOutsideItsSkill(t *testing.T) {
	u, repo := newUser(t), newRepository(t)
	repo.commit(files{"SKILL.md": skill("pdf", "One.")})
	add, good := "skill add --yes "+serve(t, repo).URL+"/skills --ref ", repo.git("", "ls-tree", "HEAD")+"\n"
	inner := repo.git("", "rev-parse", "HEAD^{tree}")
	blob := func(content string) string { return "100644 blob " + repo.git(content, "hash-object", "-w", "--stdin") }
	for i, c := range [][2]string{
		{good + "040000 tree " + inner + "\t..\n", "not a plain path"},
		{good + "040000 tree " + inner + "\t.GIT\n", "git repository's own folder"},
		{good + blob("x") + "\ta\x1b[2Jb\n", "not a plain path"},
		{good + blob(strings.Repeat("x", 8<<20+1)) + "\tlarge\n", "over the limit of 8 MiB"},
		{blob(skill("..", "")) + "\tSKILL.md\n", "a skill's name is"},
	} {
		repo.git("", "branch", fmt.Sprint("bad", i), repo.git("", "commit-tree", "-m", "Bad", repo.git(c[0], "mktree")))
		u.expect(1, add+fmt.Sprint("bad", i), c[1])
	}
	if exists(u.home(".agents")) {
		t.Error("something was installed")
	}
	u.expect(0, add+"main", "Installed pdf")
}

func TestAFetchReachesOnlyItsOwnHost(t *testing.T) {
	u, repo := newUser(t), newRepository(t)
	repo.commit(files{"SKILL.md": skill("pdf", "One.")})
	other := serve(t, repo)
	front := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusFound)
	}))
	u.settings("allow_host = [%q]\n", other.host)
	add := "skill add --yes " + front.URL + "/skills"
	if u.expect(1, add, "cannot get the skill"); other.requests.Load() != 0 || front.requests.Load() == 0 {
		t.Fatalf("the other host had %d requests", other.requests.Load())
	}
	u.expect(0, add+" --allow-host "+other.host, "Installed pdf")
}

func TestAPrivateRepositoryNeedsItsCredential(t *testing.T) {
	u, repo := newUser(t), newRepository(t)
	repo.commit(files{"SKILL.md": skill("pdf", "One.")})
	const token = "made-up-forge-token-77"
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		repo.ServeHTTP(w, r)
	})).URL + "/skills"
	u.Env = append(u.Env, "FORGE_TOKEN="+token)
	u.settings("credential = ['forge']\n[credentials.forge]\nurl = %q\nenv = 'FORGE_TOKEN'\n", address)
	u.expect(1, "skill add --yes "+address, "403", "--credential NAME")
	u.expect(0, "skill add --yes --credential forge "+address, "Installed pdf")
	u.expect(0, "sessions list --all", "[command]")
}

func TestACatalogueBehindTheCompanysProxy(t *testing.T) {
	u, repo := newUser(t), newRepository(t)
	repo.commit(files{"pdf/SKILL.md": skill("pdf", "One."), "tax/SKILL.md": skill("tax", "One.")})
	private := serve(t, repo)
	u.expect(1, "skill search", "no catalogue of skills is set")
	proxy := inspecting.Start(t)
	proxy.Handle("git.company.test", repo)
	proxy.Handle("hub.company.test", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "\ufeff"+`{"version": 1, "skills": [
			{"name": "PDF", "description": "Fills in forms\u001b[2J", "git": "https://git.company.test/skills", "path": "pdf"},
			{"name": "tax", "description": "Money", "git": "https://git.company.test/skills", "path": "tax", "sha256": "%064d"},
			{"name": "inside", "description": "Private", "git": "%s/skills", "path": "pdf"}]}`, 0, private.URL)
	}))
	u.Env = append(u.Env, proxy.Env()...)
	u.settings("skill_catalogue = 'https://hub.company.test/skills.json'\nca_file = %q\n", u.Write(u.home("company.pem"), proxy.CA))
	if found := u.expect(0, "skill search FORMS fills", "pdf"); strings.Contains(found, "tax") || strings.Contains(found, "\x1b") {
		t.Errorf("%q", found)
	}
	u.expect(0, "skill add pdf --yes", "Installed pdf")
	u.expect(1, "skill add tax --yes", "its content has the hash")
	if u.expect(1, "skill add inside --yes", "--allow-host "+private.host); private.requests.Load() != 0 {
		t.Error("a catalogue opened a private address")
	}
	u.expect(1, "skill add inside --yes --allow-host "+private.host, "it is named pdf, and not inside")
}

func TestFoldersWorkOffline(t *testing.T) {
	u := newUser(t)
	u.Write(u.home("share/notes/skill.md"), "\ufeff"+strings.ReplaceAll(skill("Release Notes", "One."), "\n", "\r\n"))
	u.Write(u.home("share/notes/.git/config"), "[core]\n")
	harness.Must(t, os.Symlink(u.Write(u.home("diary"), "Dear diary"), u.home("share/notes/link")))
	harness.Must(t, syscall.Mkfifo(u.home("share/notes/pipe"), 0o644))
	u.expect(0, "skill add --yes "+u.home("share/notes"), "left out   .git, link, pipe", "Installed notes")
	if got, _ := os.ReadDir(u.home(".agents/skills/notes")); len(got) != 1 {
		t.Errorf("it holds %v", got)
	}
	u.Write(u.home("share/notes/more.md"), "More.\n")
	u.expect(0, "skill update --yes", "+More.", "Updated notes")

	u.settings("skill_catalogue = '~/share/skills.json'\n")
	u.Write(u.home("share/skills.json"), `{"version": 1, "skills": [{"name": "notes", "description": "d", "folder": "notes"}]}`)
	u.Write(".agents/skills/notes/SKILL.md", "By hand.")
	u.expect(1, "skill add notes --yes --scope project", "was not installed by this command")
	u.expect(0, "skill add notes --yes --scope project --force", "Your copy is kept")
	u.expect(2, "skill remove notes", "Choose with --scope.")
}

func TestAProjectCannotSteerAnInstall(t *testing.T) {
	u, repo := newUser(t), newRepository(t)
	repo.commit(files{"SKILL.md": skill("pdf", "One.")})
	hooks := filepath.Dir(u.Write(u.home("hooks/SKILL.md"), skill("hooks", "One.")))
	u.Write(".git/hooks/pre-commit", "mine")
	u.Write(".agents/README", "")
	harness.Must(t, os.MkdirAll(u.home("skills"), 0o755))
	link := filepath.Join(u.Workspace, ".agents/skills")
	for _, target := range []string{"../.git", u.home("skills")} {
		harness.Must(t, os.Symlink(target, link))
		u.expect(1, "skill add --yes --force --scope project "+hooks, "is a link to")
		harness.Must(t, os.Remove(link))
	}
	u.Write(".claude/skills/README", "")
	harness.Must(t, os.Symlink("../.claude/skills", link))

	private := serve(t, repo)
	u.Write(lockFile, fmt.Sprintf(`{"version": 1, "skills": {"hooks": {"folder": %q}, "pdf": {"git": "%s/skills"}}}`, hooks, private.URL))
	if u.expect(1, "skill update --yes", "you have not named yourself", "--allow-host "+private.host); private.requests.Load() != 0 || exists(link+"/hooks") {
		t.Fatal("a lock file opened a private address or folder")
	}
	u.expect(0, "skill update pdf --yes --allow-host "+private.host, "Installed pdf")
	u.expect(0, "skill add --yes --scope project "+hooks, "Installed hooks")
	if u.Read(".git/hooks/pre-commit") != "mine" || !exists(filepath.Join(u.Workspace, ".claude/skills/hooks/SKILL.md")) {
		t.Error("it went to the wrong place")
	}
}

func TestLocalhostAndLandlock(t *testing.T) {
	u, repo := newUser(t), newRepository(t)
	repo.commit(files{"a/SKILL.md": skill("a", "One."), "b/SKILL.md": skill("b", "One.")})
	server := httptest.NewServer(repo)
	defer server.Close()
	u.expect(0, "skill add --yes --path a "+server.URL+"/skills", "Installed a")
	u.NeedSandbox("landlock")
	u.expect(0, "skill add --yes --path b "+serve(t, repo).URL+"/skills "+strings.Join(u.OnLandlock(4), " "), "Installed b", "reduced")
}
