package kube

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"bulkhead/sandbox"
)

func TestOnlyAPolicyWithNoWayThroughCounts(t *testing.T) {
	text, err := os.ReadFile("../../images/kubernetes/network-policy.yaml")
	check(t, err)
	var shipped networking.NetworkPolicy
	check(t, yaml.UnmarshalStrict(text, &shipped))
	changed := func(change func(*networking.NetworkPolicySpec)) networking.NetworkPolicy {
		p := shipped.DeepCopy()
		change(&p.Spec)
		return *p
	}
	type spec = networking.NetworkPolicySpec
	others, anywhere := map[string]string{"app": "web"}, []networking.NetworkPolicyEgressRule{{}}
	in := changed(func(s *spec) { s.PolicyTypes = s.PolicyTypes[:1] })
	out := changed(func(s *spec) { s.PolicyTypes = s.PolicyTypes[1:] })
	for name, c := range map[string]struct {
		policies []networking.NetworkPolicy
		holds    bool
	}{
		"shipped":           {[]networking.NetworkPolicy{shipped}, true},
		"in two halves":     {[]networking.NetworkPolicy{in, out}, true},
		"a rule for others": {[]networking.NetworkPolicy{shipped, changed(func(s *spec) { s.PodSelector.MatchLabels, s.Egress = others, anywhere })}, true},
		"none":              {nil, false},
		"one way":           {[]networking.NetworkPolicy{in}, false},
		"for other pods":    {[]networking.NetworkPolicy{changed(func(s *spec) { s.PodSelector.MatchLabels = others })}, false},
		"a rule beside it":  {[]networking.NetworkPolicy{shipped, changed(func(s *spec) { s.Egress = anywhere })}, false},
	} {
		if fault := leak(c.policies, restricted("pod", options{}).Labels); (fault == "") != c.holds {
			t.Errorf("%s: got %q", name, fault)
		}
	}
}

func TestAKubeconfigThatWorkersCanWriteIsRefused(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	work, usual := filepath.Join(root, "work"), filepath.Join(root, ".kube", "config")
	planted, link := filepath.Join(work, "config"), filepath.Join(root, "link")
	for _, file := range []string{usual, planted} {
		check(t, os.MkdirAll(filepath.Dir(file), 0o700))
		check(t, os.WriteFile(file, nil, 0o600))
	}
	check(t, os.Symlink(planted, link))
	find := func(setting, variable string, writable ...string) ([]string, error) {
		env := map[string]string{"HOME": root, "KUBECONFIG": variable}
		return kubeconfigs(options{kubeconfig: setting}, func(name string) string { return env[name] }, writable)
	}
	if files, err := find("", "", work); err != nil || !slices.Equal(files, []string{usual}) {
		t.Errorf("the usual one: got %q, %v", files, err)
	}
	if files, err := find(planted, usual); err != nil || !slices.Equal(files, []string{planted}) {
		t.Errorf("one that no worker can write: got %q, %v", files, err)
	}
	for _, c := range [][2]string{{planted, ""}, {link, ""}, {"", usual + string(filepath.ListSeparator) + planted}, {root + "/missing", usual}} {
		if files, err := find(c[0], c[1], work); err == nil {
			t.Errorf("%q: got %q", c, files)
		}
	}
}

func TestAPodsStateIsPutInWords(t *testing.T) {
	with := func(s core.ContainerStatus) core.PodStatus {
		return core.PodStatus{ContainerStatuses: []core.ContainerStatus{s}}
	}
	ended := func(code int32, message string) core.ContainerState {
		return core.ContainerState{Terminated: &core.ContainerStateTerminated{ExitCode: code, Message: message}}
	}
	waits := func(reason string) core.ContainerState {
		return core.ContainerState{Waiting: &core.ContainerStateWaiting{Reason: reason}}
	}
	for _, c := range []struct {
		status   core.PodStatus
		want     string
		hopeless bool
	}{
		{with(core.ContainerStatus{State: core.ContainerState{Running: &core.ContainerStateRunning{}}}), "", false},
		{core.PodStatus{}, "pending", false},
		{core.PodStatus{Conditions: []core.PodCondition{{Type: core.PodScheduled, Status: core.ConditionFalse, Message: "Insufficient cpu"}}}, "Insufficient cpu", false},
		{with(core.ContainerStatus{State: waits("CrashLoopBackOff"), LastTerminationState: ended(killed, "")}), "CrashLoopBackOff", false},
		{with(core.ContainerStatus{State: waits("CrashLoopBackOff"), LastTerminationState: ended(128, "no such file")}), "no such file", true},
		{with(core.ContainerStatus{State: waits("ErrImagePull")}), "ErrImagePull", true},
		{with(core.ContainerStatus{State: ended(0, "")}), "nothing reached it", true},
		{core.PodStatus{Phase: core.PodFailed, Reason: "Evicted", Message: "low on disk"}, "low on disk", true},
		{core.PodStatus{StartTime: new(meta.NewTime(time.Now().Add(-2 * time.Hour)))}, "expired", true},
	} {
		pod := &core.Pod{Spec: core.PodSpec{Containers: []core.Container{{}}, ActiveDeadlineSeconds: new(int64(3600))}, Status: c.status}
		if why, hopeless := waiting(pod); !strings.Contains(why, c.want) || (why == "") != (c.want == "") || hopeless != c.hopeless {
			t.Errorf("want %q, got %q, %v", c.want, why, hopeless)
		}
	}
}

func TestEveryWeakeningIsAGap(t *testing.T) {
	l := layout{"/app", "/app", "/app"}
	gaps := func(o options, change func(*core.Pod), inside ...string) string {
		asked := podFor("pod", o, l)
		pod := asked.DeepCopy()
		change(pod)
		is := isolation(o, l, asked, pod, sandbox.Isolation{Strength: sandbox.Full, Gaps: inside})
		if is.Strength != sandbox.Reduced {
			t.Errorf("a pod made itself %s", is.Strength)
		}
		return strings.Join(is.Gaps, "\n")
	}
	same, usual := func(*core.Pod) {}, optionsWith(t)
	for want, got := range map[string]string{
		"waived":                   gaps(optionsWith(t, "kube_waive_network_policy", "true"), same),
		"hidden files can be read": gaps(optionsWith(t, "kube_claim", "project"), same),
		"the volume token":         gaps(usual, func(p *core.Pod) { p.Spec.Volumes = append(p.Spec.Volumes, core.Volume{Name: "token"}) }),
		"the container mesh":       gaps(usual, func(p *core.Pod) { p.Spec.InitContainers = []core.Container{{Name: "mesh"}} }),
		"can signal":               gaps(usual, same, "Commands can signal your other processes."),
	} {
		if !strings.Contains(got, want) || strings.Contains(gaps(usual, same), want) {
			t.Errorf("want %q only here:\n%s", want, got)
		}
	}
}

func TestAPodHearsNothingOfThisMachineThatItDoesNotNeed(t *testing.T) {
	sent := outbound(sandbox.Query{Workspace: "/app", Program: "/opt/worker", CacheDir: "/cache", Own: []string{"/state"}, AllowWrite: []string{"/data"},
		Environ: []string{"LENT=yes", "KUBECONFIG=/secret"}, AllowEnv: []string{"LENT"}, Options: map[string]string{"kube_config": "/secret"}}, "/app")
	if sent.Workspace != "/app" || !slices.Equal(sent.Environ, []string{"LENT=yes"}) || sent.Program+sent.CacheDir != "" || len(sent.Own)+len(sent.AllowWrite)+len(sent.Options) > 0 {
		t.Errorf("it hears %+v", sent)
	}
}
