//go:build kube

package kube

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/airgap"
	"bulkhead/sandbox"
	"bulkhead/sandbox/kube/inpod"
	"bulkhead/sandbox/kube/kubetest"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/sandboxtest"
)

// verbatim sends queries whole, since the suite's are in the pod's own terms.
type verbatim struct{ *Backend }

func (v verbatim) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	return v.survey(ctx, q)
}

// unconfined starts workers with nothing but the walls of the shell's container.
type unconfined struct {
	verbatim
	peer *airgap.Peer
}

func (u unconfined) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	return u.peer.Start(ctx, s)
}

func TestPodPassesTheSuite(t *testing.T) {
	subject := filepath.Join(t.TempDir(), "subjectmain")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", subject, "bulkhead/sandbox/sandboxtest/internal/subjectmain").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	const dir = "/check"
	claim, _ := kubetest.Claim(t)
	b := &Backend{Tell: func(news sandbox.RemoteNews) { t.Log(news.Text) }}
	defer b.Close()
	_, err := b.Probe(t.Context(), sandbox.Query{Workspace: dir, Options: map[string]string{
		"image": kubetest.Image(t, subject), "kube_config": kubetest.File(t, "user.conf"), "kube_claim": claim}})
	check(t, err)
	outside, err := b.cluster.link(b.life, b.pod.Name, "shell", []string{inpod.Program, launcher.Role}, func(err error) { t.Error(err) })
	check(t, err)
	_, err = outside.Choose(t.Context(), "off", sandbox.Query{Workspace: dir, Program: inpod.Program, CacheDir: inpod.Cache})
	check(t, err)

	results, err := sandboxtest.Verify(t.Context(), sandboxtest.Target{Backend: verbatim{b}, Outside: unconfined{verbatim{b}, outside},
		Program: "/usr/bin/subjectmain", Args: []string{"subject"}, Dir: dir, Environ: []string{"PATH=/usr/bin:/bin"}})
	check(t, err)
	verdicts := map[sandboxtest.Verdict]int{}
	for _, r := range results {
		verdicts[r.Verdict]++
		// The runtime's own seccomp profile refuses these to the control as well.
		twice := r.Verdict == sandboxtest.Unproven && strings.Contains(r.Name, "cannot call")
		if r.Verdict != sandboxtest.Held && r.Verdict != sandboxtest.Excused && !twice {
			t.Errorf("%s: %s: %s", r.Name, r.Verdict, r.Detail)
		} else if r.Verdict != sandboxtest.Held {
			t.Logf("%s: %s", r.Name, r.Verdict)
		}
	}
	if t.Log(verdicts); verdicts[sandboxtest.Held] < len(results)*3/4 || len(results) == 0 {
		t.Errorf("too little held: %v", verdicts)
	}
}

func TestPodsUserCanDoNoMoreThanBulkheadNeeds(t *testing.T) {
	can := func(words ...string) bool {
		_, err := kubetest.Try(t, "", append([]string{"auth", "can-i", "--as", "user", "--as-group", "bulkhead-users"}, words...)...)
		return err == nil
	}
	if !can("create", "pods") || !can("get", "pods", "--subresource", "exec") {
		t.Fatal("the role does not reach its group")
	}
	for _, act := range []string{"get secrets", "patch pods", "get pods --subresource log", "delete networkpolicies", "create pods --namespace default", "delete resourcequotas"} {
		if can(strings.Fields(act)...) {
			t.Errorf("the user may %s", act)
		}
	}
	// The namespace admits our pod, and refuses the same with one wall less.
	golden, err := os.ReadFile("testdata/clone.json")
	check(t, err)
	kubetest.Kubectl(t, string(golden), "create", "--dry-run=server", "-f", "-")
	weaker := strings.Replace(string(golden), `"allowPrivilegeEscalation": false`, `"allowPrivilegeEscalation": true`, 1)
	if _, err := kubetest.Try(t, weaker, "create", "--dry-run=server", "-f", "-"); err == nil || !strings.Contains(err.Error(), `PodSecurity "restricted`) {
		t.Errorf("a weaker pod met %v", err)
	}
}
