package containerd

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/runtime-spec/specs-go"
	"pgregory.net/rapid"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
	"bulkhead/sandbox/internal/container"
	"bulkhead/sandbox/internal/plan"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const folder = "/cache/containers/bulkhead-1"

func site() container.Site {
	return container.Site{Folder: folder, Hostname: "desk", UID: 1000, GID: 100, Groups: []int{20}, Defaults: sandbox.Limits{Processes: 8192, MemoryMiB: 4096}}
}

// specOf stands for a machine on which all of the grant's paths exist.
func specOf(grant sandbox.Grant, site container.Site) *specs.Spec {
	var steps []plan.Step
	for _, m := range grant.Mounts {
		step := plan.Step{Kind: plan.Bind, Path: m.Path, Source: cmp.Or(m.Source, m.Path), Writable: m.Access == sandbox.ReadWrite}
		if m.Access == sandbox.Hidden {
			step = plan.Step{Kind: plan.Mask, Path: m.Path}
		}
		steps = append(steps, step)
	}
	return runtimeSpec(container.Describe(sandbox.Spec{Program: "/opt/bulkhead-worker", Args: []string{"tool"}, Grant: grant}, steps, site), true)
}

func TestGoldenSpecs(t *testing.T) {
	plain := sandbox.Facts{Workspace: "/home/u/app", CacheDir: "/cache", Home: "/cache/p/home", Scratch: "/cache/p/scratch/s", Own: []string{"/cache"},
		Git: []string{"/home/u/app/.git"}, System: []string{"/usr"}, Can: sandbox.Abilities{Mounts: true},
		Watch: sandbox.WatchFacts{Hidden: []string{"/home/u/app/.env"}}, Limits: sandbox.Limits{Processes: 64, MemoryMiB: 256, TempMiB: 8}}
	imaged, withImage := plain, site()
	imaged.Image.Ref, withImage.Image.ID, withImage.CPUs = "toolbox", "id", 2
	read, _ := policy.Tool("read")
	for name, spec := range map[string]*specs.Spec{
		"agent":         specOf(grants.Derive(imaged, policy.Agent()), withImage),
		"read":          specOf(grants.Derive(plain, read), site()),
		"bash":          specOf(grants.Derive(plain, policy.Shell()), site()),
		"bash-in-image": specOf(grants.Derive(imaged, policy.Shell()), withImage),
	} {
		spec.Linux.Seccomp.Syscalls, spec.Linux.Seccomp.Architectures = nil, nil // containerd's list, which varies by machine
		got, err := json.MarshalIndent(spec, "", "  ")
		file := filepath.Join("testdata", name+".json")
		if got = append(got, '\n'); *update {
			err = cmp.Or(err, os.WriteFile(file, got, 0o644))
		}
		if want, failed := os.ReadFile(file); string(want) != string(got) || err != nil {
			t.Errorf("the spec is not %s (%v):\n%s", file, cmp.Or(err, failed), got)
		}
	}
}

// paths are drawn from a tiny tree, so that they often nest.
var paths = rapid.Custom(func(t *rapid.T) string {
	return "/" + strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a-b", "b"}), 1, 3).Draw(t, "steps"), "/")
})

var anyGrant = rapid.Custom(func(t *rapid.T) sandbox.Grant {
	mount := rapid.Custom(func(t *rapid.T) sandbox.Mount {
		return sandbox.Mount{Path: paths.Draw(t, "path"), Access: rapid.SampledFrom([]sandbox.Access{sandbox.ReadOnly, sandbox.ReadWrite, sandbox.Hidden}).Draw(t, "access")}
	})
	limit := rapid.IntRange(0, 1<<22)
	return sandbox.Grant{Mounts: rapid.SliceOfN(mount, 0, 8).Draw(t, "mounts"), Env: []string{"TOKEN=lent-value"},
		Exec: rapid.Bool().Draw(t, "exec"), Trace: rapid.Bool().Draw(t, "trace"), Egress: rapid.Bool().Draw(t, "egress"), PrivateTmp: rapid.Bool().Draw(t, "tmp"),
		Limits: sandbox.Limits{Processes: limit.Draw(t, "processes"), MemoryMiB: limit.Draw(t, "memory"), TempMiB: limit.Draw(t, "temp")}}
})

func TestNoGrantLowersAWall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		grant := anyGrant.Draw(t, "grant")
		spec := specOf(grant, site())
		encoded, _ := json.Marshal(spec)
		capabilities, _ := json.Marshal(spec.Process.Capabilities)
		own := func(kind specs.LinuxNamespaceType) bool {
			return slices.Contains(spec.Linux.Namespaces, specs.LinuxNamespace{Type: kind})
		}
		allows := func(call string) bool {
			return slices.ContainsFunc(spec.Linux.Seccomp.Syscalls, func(rule specs.LinuxSyscall) bool {
				return rule.Action == specs.ActAllow && slices.Contains(rule.Names, call)
			})
		}
		limits := spec.Linux.Resources
		for wall, stands := range map[string]bool{
			"read-only root":  spec.Root.Readonly,
			"no capabilities": string(capabilities) == "{}" && spec.Process.NoNewPrivileges,
			"the user's own":  spec.Process.User.UID == 1000 && spec.Process.User.GID == 100,
			"namespaces":      own("network") && own("pid") && own("mount") && own("ipc") && own("uts"),
			"seccomp":         spec.Linux.Seccomp.DefaultAction == specs.ActErrno && allows("read") && !allows("mount") && !allows("bpf"),
			"no devices":      len(limits.Devices) == 1 && !limits.Devices[0].Allow && len(spec.Linux.Devices) == 0,
			"processes":       *limits.Pids.Limit == int64(cmp.Or(grant.Limits.Processes, 8192)),
			"memory":          *limits.Memory.Limit == int64(cmp.Or(grant.Limits.MemoryMiB, 4096))<<20 && *limits.Memory.Swap == *limits.Memory.Limit,
			"no variables":    !strings.Contains(string(encoded), "lent-value"),
		} {
			if !stands {
				t.Fatalf("%s: %s", wall, encoded)
			}
		}
	})
}

func TestEachPathHasTheAccessOfItsGrant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		grant, path := anyGrant.Draw(t, "grant"), paths.Draw(t, "path")
		want := sandbox.Hidden
		for _, m := range grant.Mounts {
			if sandbox.Within(path, m.Path) {
				want = m.Access
			}
		}
		inOrder := specOf(grant, site()).Mounts
		// Docker and Podman mount the shallowest first.
		byDepth := slices.SortedStableFunc(slices.Values(inOrder), func(a, b specs.Mount) int {
			return strings.Count(a.Destination, "/") - strings.Count(b.Destination, "/")
		})
		for _, mounts := range [][]specs.Mount{inOrder, byDepth} {
			got := sandbox.Hidden
			for _, m := range mounts {
				switch writable := !slices.Contains(m.Options, "ro"); {
				case !sandbox.Within(path, m.Destination):
				case writable:
					got = sandbox.ReadWrite
				case sandbox.Within(m.Source, folder):
					got = sandbox.Hidden
				default:
					got = sandbox.ReadOnly
				}
			}
			if got != want {
				t.Fatalf("%s is %s, not %s, in %+v", path, got, want, mounts)
			}
		}
	})
}
