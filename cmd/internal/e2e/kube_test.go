//go:build kube

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/sandbox/kube/kubetest"
)

// hang is a command that says that it has begun, and never ends.
const hang = ": >/tmp/begun; sleep 9000"

func TestPodRunsTheMainJob(t *testing.T) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	m := newMember(t)
	copyRealModule(t, m.Workspace)
	sound := m.Read(plantedFile)
	planted := strings.Replace(sound, soundLine, plantedLine, 1)
	m.Write(plantedFile, planted)
	m.sh("git add -A; git commit -qm Plant")
	r := m.task(harness.Model(t, bugHunter), "--sandbox", "kube", "--image", kubetest.Image(t, strings.TrimSpace(string(root)))).Wait()
	if wantExit(t, r, 0, "kube", m.branch()); !strings.Contains(r.Stdout, "Fixed "+plantedFile) {
		t.Fatal(r)
	}
	m.want("git show "+m.branch()+":"+plantedFile, strings.TrimSpace(sound))
	m.want("git status --porcelain; git diff --name-only HEAD "+m.branch(), plantedFile)
	wantExit(t, m.Run("audit", "verify", m.session()), 0)
	m.awaitPhase("")
}

func TestPodGetsTheWorkButNoSecretAndReachesOnlyAllowedHosts(t *testing.T) {
	m := newMember(t, "MARKER=lent-7c1d")
	m.Write("notes.txt", "uncommitted\n")
	m.Write(".env", "PASSWORD=stays-at-home-52be\n")
	allowed, other := servePage(t), servePage(t)
	model := harness.OneByOne(t, read("notes.txt"), edit("notes.txt", "uncommitted", "edited"),
		scripted.Call{Name: "git_commit", Args: `{"message":"Edit the notes"}`}, scripted.Call{Name: "git_log", Args: `{}`},
		harness.Bash("id -u; pwd; ls -A; test ! -e /var/run/secrets && echo no token; echo $MARKER; env | grep -c -e "+harness.Key[:8]+" -e KUBERNETES; echo draft >draft"),
		harness.Bash("wget -qO- http://"+allowed), harness.Bash("wget -qO- http://"+other))
	r := m.task(model, "--allow-env", "MARKER", "--allow-host", allowed).Wait()
	wantExit(t, r, 3, "2 changes in the pod", "were not sent to the pod: .env", "the pod's changes are on the branch "+m.branch())
	wantResults(t, history(t, model), "uncommitted", "notes.txt", "Edit the notes", "Begin",
		"1000\n"+m.Workspace+"\n.git\nnotes.txt\nno token\nlent-7c1d\n0", page, "!403")
	m.want("git log -1 --format='%an: %s' "+m.branch()+"~; git show "+m.branch()+":draft; cat notes.txt; git rev-list --count HEAD", "Ada: Edit the notes\ndraft\nuncommitted\n1")
}

func TestPodTenSessionsAtOnce(t *testing.T) {
	const sessions = 10
	// No session is answered until all ten have run a command, so all ten pods are up together.
	arrived, all := make(chan struct{}, sessions), make(chan struct{})
	go func() {
		for range sessions {
			<-arrived
		}
		close(all)
	}()
	var members []member
	var running []*harness.Running
	for n := range sessions {
		m := newMember(t)
		members, running = append(members, m), append(running, m.task(harness.Model(t, func(r *scripted.Request) scripted.Reply {
			if len(r.Calls) == 0 {
				return scripted.Do(harness.Bash(fmt.Sprintf("echo %d $(hostname) >>notes.txt", n)))
			}
			arrived <- struct{}{}
			select {
			case <-all:
			case <-t.Context().Done():
			}
			return scripted.Say("done")
		})))
	}
	for n, m := range members {
		wantExit(t, running[n].Wait(), 0)
		m.want("git show "+m.branch()+":notes.txt", fmt.Sprintf("one\n%d %s", n, m.pod()))
	}
	for _, m := range members {
		m.awaitPhase("")
	}
}

func TestPodThatIsDeletedGivesAClearErrorAndLosesNoEarlierTurn(t *testing.T) {
	m := newMember(t)
	wantExit(t, m.task(harness.OneByOne(t, harness.Bash("echo saved >notes.txt"))).Wait(), 0)
	m.awaitPhase("")
	model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
		if next := []scripted.Call{harness.Bash(hang), harness.Bash("cat notes.txt")}[len(r.Calls)-1:]; len(next) > 0 {
			return scripted.Do(next[0])
		}
		return scripted.Say("done")
	})
	running := m.task(model, "--continue")
	m.awaitHang()
	kubetest.Kubectl(t, "", "delete", "pod", m.pod(), "--wait=false")
	wantExit(t, running.Wait(), 0, "the pod bulkhead/"+m.pod()+" was deleted", "the pod starts from the branch "+m.branch())
	wantResults(t, history(t, model)[1:], "!may or may not have taken effect", "saved")
}

func TestPodOutlivesACrashAndIsTakenAgain(t *testing.T) {
	m := newMember(t)
	running := m.task(harness.OneByOne(t, harness.Bash("echo unsaved >notes.txt; echo same pod >/tmp/mark;"+hang)))
	m.awaitHang()
	running.Crash()
	model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
		if strings.Contains(r.Last().Args, "cat") {
			return scripted.Say("done")
		}
		return scripted.Do(harness.Bash("cat notes.txt /tmp/mark"))
	})
	wantExit(t, m.task(model, "--continue").Wait(), 0)
	wantResults(t, history(t, model)[1:], "unsaved\nsame pod")
	m.want("git show "+m.branch()+":notes.txt", "unsaved")
}

func TestPodsExpireByThemselves(t *testing.T) {
	t.Run("when abandoned", func(t *testing.T) {
		t.Parallel()
		m := newMember(t, "BULKHEAD_REMOTE_GRACE_SECONDS=12")
		// The control: a session that is only quiet keeps its pod for longer than that.
		running := m.task(harness.OneByOne(t, harness.Bash("sleep 15;"+hang)))
		m.awaitHang()
		running.Crash()
		m.awaitPhase("Succeeded")
		wantExit(t, newMember(t).Run("exec", "--", "true"), 0)
		m.awaitPhase("")
	})
	t.Run("in use", func(t *testing.T) {
		t.Parallel()
		m := newMember(t, "BULKHEAD_KUBE_EXPIRY_SECONDS=30", "BULKHEAD_KUBE_WAIVE_NETWORK_POLICY=true")
		if r := m.Run("exec", "--", "sh", "-c", hang); r.Code == 0 || !strings.Contains(r.Stderr, "has expired") {
			t.Error(r)
		}
	})
}

func TestPodIsRefusedWhereNoPolicyIsEnforcedUnlessWaived(t *testing.T) {
	m := newMember(t)
	if r := wantExit(t, m.Run("doctor"), 0); !strings.Contains(r.Stdout, "NetworkPolicy") || !strings.Contains(r.Stdout, "sha256:") || strings.Contains(r.Stdout, "waived") {
		t.Errorf("with a packet filter: %s", r)
	}
	kubetest.Unenforced(t)
	if r := m.Run("exec", "--", "echo", "ran"); r.Code == 0 || r.Stdout != "" || !strings.Contains(r.Stderr, "does not enforce its NetworkPolicy") {
		t.Errorf("without one: %s", r)
	}
	awaitCluster(t, "the pods to go", func() bool {
		return kubetest.Kubectl(t, "", "get", "pods", "--field-selector", "status.phase=Running", "-o", "name") == ""
	})

	m.Env = append(m.Env, "BULKHEAD_KUBE_WAIVE_NETWORK_POLICY=true")
	if r := wantExit(t, m.Run("exec", "--", "echo", "ran"), 0, "The NetworkPolicy is waived"); r.Stdout != "ran\n" {
		t.Error(r)
	}
}

func TestPodWorksOnAClaim(t *testing.T) {
	claim, dir := kubetest.Claim(t)
	m := newMember(t, "BULKHEAD_KUBE_CLAIM="+claim)
	m.Write(filepath.Join(dir, "there.txt"), "on the claim\n")
	model := harness.OneByOne(t, read("there.txt"), harness.Bash("ls; echo made >made.txt"))
	wantExit(t, m.task(model).Wait(), 0, "On the claim")
	wantResults(t, history(t, model), "on the claim", "there.txt")
	if got := m.Read(filepath.Join(dir, "made.txt")); got != "made\n" || strings.Contains(history(t, model)[1].Result, "notes.txt") {
		t.Errorf("the claim has %q, after %+v", got, history(t, model))
	}
	m.want("git status --porcelain; git branch --list 'bulkhead/*'", "")
}

func TestPodWorksInASubfolder(t *testing.T) {
	m := newMember(t)
	m.sh("mkdir web; echo page >web/index.html; git add -A; git commit -qm Web")
	r := m.Run("exec", "--workspace", "web", "--", "sh", "-c", "git log -1 --format=%s; cat ../notes.txt; echo new >>index.html")
	if wantExit(t, r, 0, "Permission denied"); r.Stdout != "Web\n" {
		t.Error(r)
	}
	m.want("git diff --name-status HEAD $(git branch --list 'bulkhead/*')", "M\tweb/index.html")
}

func TestPodSetUpsThatCannotWorkSayWhy(t *testing.T) {
	m := newMember(t)
	for setting, want := range map[string]string{
		"IMAGE=":                       "needs an image",
		"IMAGE=bulkhead.local/pause:1": "bulkhead image build",
		"KUBE_NAMESPACE=default":       "forbidden",
		"KUBE_CONTEXT=other":           "cannot use the kubeconfig",
		"KUBE_RUNTIME_CLASS=kata":      `RuntimeClass "kata" not found`,
		"KUBE_CPU=50":                  "exceeded quota",
		"KUBE_STORAGE=plenty":          "bad kube_storage",
	} {
		u := m.In(t)
		u.Env = append(u.Env, "BULKHEAD_"+setting)
		if r := u.Run("exec", "--", "true"); r.Code == 0 || !strings.Contains(r.Stderr, want) {
			t.Errorf("%s: want %q, got %s", setting, want, r)
		}
	}
	m.sh("rm -rf .git")
	if r := m.Run("exec", "--", "true"); r.Code == 0 || !strings.Contains(r.Stderr, "git init") {
		t.Error(r)
	}
}

const page = "a page from this machine"

// servePage returns HOST:PORT.
func servePage(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) }))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}
