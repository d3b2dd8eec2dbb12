package config

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"bulkhead/sandbox/launcher"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

func TestAClustersSettingsReachItsBackend(t *testing.T) {
	answer := func(file, flags string) resolved.Answer {
		return Resolve(resolved.Request{SettingsText: wire.SettingsText{Content: []byte(file), Flags: []byte(flags)}})
	}
	got := answer("sandbox = 'Kube'\r\nkube_cpu = 0.5\r\nkube_memory = '2Gi'\r\nkube_namespace = 'Team'\r\nkube_waive_network_policy = true\r\nremote_grace_seconds = 60\r\n", "{}")
	for name, want := range map[string]string{"kube_cpu": "0.5", "kube_memory": "2Gi", "kube_namespace": "team", "kube_waive_network_policy": "true"} {
		if got.Values.Options[name] != want {
			t.Errorf("%s is %q: %s", name, got.Values.Options[name], got.Fault)
		}
	}
	if got.Values.Remote != (launcher.Remote{Target: launcher.Pod, Grace: time.Minute}) {
		t.Errorf("the workers go to %+v", got.Values.Remote)
	}
	if got := answer("", `{"remote":"build:/app"}`); got.Values.Remote.Target != "build:/app" {
		t.Errorf("a host's workers go to %+v: %s", got.Values.Remote, got.Fault)
	}
	for file, want := range map[string]string{
		"kube_cpu = -1": "bad kube_cpu", "kube_storage = '2GB'": "bad kube_storage", "kube_claim = '../x'": "bad kube_claim", "sandbox = 'kube'": "only one of them",
	} {
		if got := answer(file, `{"remote":"build:/app"}`); !strings.Contains(got.Fault, want) {
			t.Errorf("%s: got %q", file, got.Fault)
		}
	}
}

func TestASettingThatTheSandboxCannotKeepIsNamed(t *testing.T) {
	const file = "container_cpus = 1\ncontainer_runtime = 'runsc'\n"
	for mode, want := range map[string]string{
		"":      "image container_cpus container_runtime",
		"bwrap": "image container_cpus container_runtime",
		"off":   "image container_cpus container_runtime",
		"kube":  "container_cpus container_runtime",

		"containerd": "", "docker": "", "podman": "",
	} {
		got := Resolve(resolved.Request{SettingsText: wire.SettingsText{Content: []byte(file), Flags: []byte(`{"image":"golang","sandbox":"` + mode + `"}`)}})
		var named []string
		for _, note := range got.Values.Notes {
			before, _, _ := strings.Cut(note, " has no effect with `--sandbox "+cmp.Or(mode, "auto")+"`")
			named = append(named, before[strings.LastIndex(before, " ")+1:])
		}
		if got.Fault != "" || strings.Join(named, " ") != want {
			t.Errorf("%q: got %q, %s", mode, got.Values.Notes, got.Fault)
		}
	}
}
