//go:build kube

package kube

import (
	"os"
	"strings"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/sandbox/kube/kubetest"
	"bulkhead/sandbox/sandboxtest"
	"bulkhead/sandbox/sandboxtest/subject"
)

func TestPodPassesTheSuite(t *testing.T) {
	target := sandboxtest.Target{Args: []string{subject.Role}, Level: sandboxtest.Full,
		Options: map[string]string{"image": kubetest.Image(t), "kube_config": kubetest.File(t, "user.conf")}}
	leave, err := (&Backend{Tell: func(sandbox.RemoteNews) {}}).Stage(t.Context(), &target)
	check(t, err)
	defer leave()
	results, err := sandboxtest.Verify(t.Context(), target)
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
