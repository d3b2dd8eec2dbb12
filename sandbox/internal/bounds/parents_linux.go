package bounds

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/mounts"
)

// leaf is where Bulkhead's own processes go under version 2, in which a cgroup
// that holds processes cannot give its children controllers.
const leaf = "bulkhead.main"

// parents are this process's own cgroups. Under version 2 the two are one.
type parents struct {
	pids, memory string
	unified      bool
}

func (p *parents) name() string {
	if p.unified {
		return "cgroup v2"
	}
	return "cgroup v1"
}

// own is a cgroup that Bulkhead's own processes are in.
func (p *parents) own() string {
	if p.unified {
		return filepath.Join(p.pids, leaf)
	}
	return p.pids
}

func (p *parents) folders() []string { return slices.Compact([]string{p.pids, p.memory}) }

// findParents returns the cgroups of the process whose /proc folder is self,
// if a limited child can really be made in them.
func findParents(self string) *parents {
	p := locate(self)
	if p == nil || slices.ContainsFunc(p.folders(), func(dir string) bool { return unix.Access(dir, unix.W_OK) != nil }) {
		return nil
	}
	if p.unified && !delegate(p.pids) {
		return nil
	}
	p.collect()
	trial, err := p.make(sandbox.Limits{Processes: leastProcesses, MemoryMiB: leastMemoryMiB})
	trial.remove()
	if err != nil {
		return nil
	}
	return p
}

func locate(self string) *parents {
	table, _ := mounts.Read(self + "/mountinfo")
	folders := map[string]string{}
	for line := range strings.Lines(read(self + "/cgroup")) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(fields) < 3 || filepath.Clean(fields[2]) != fields[2] {
			continue // one outside this cgroup namespace begins with /..
		}
		// Version 2 has one line, with no controller in it.
		for controller := range strings.SplitSeq(fields[1], ",") {
			for _, m := range table {
				if (m.Type == "cgroup2" && controller == "" || m.Type == "cgroup" && slices.Contains(m.Options, controller)) && sandbox.Within(fields[2], m.Root) {
					folders[controller] = filepath.Join(m.Point, strings.TrimPrefix(fields[2], m.Root))
				}
			}
		}
	}
	if folders["pids"] != "" && folders["memory"] != "" {
		return &parents{pids: folders["pids"], memory: folders["memory"]}
	}
	if dir := strings.TrimSuffix(folders[""], "/"+leaf); dir != "" {
		return &parents{pids: dir, memory: dir, unified: true}
	}
	return nil
}

// delegate has a version 2 cgroup give its children both controllers. It
// rearranges only a cgroup that holds nothing but Bulkhead, and that its maker
// will remove: a systemd scope or service.
func delegate(dir string) bool {
	lists := func(file string) bool {
		names := strings.Fields(read(dir + "/" + file))
		return slices.Contains(names, "pids") && slices.Contains(names, "memory")
	}
	if lists("cgroup.subtree_control") {
		return true
	}
	if !lists("cgroup.controllers") || !slices.Contains([]string{".scope", ".service"}, filepath.Ext(dir)) {
		return false
	}
	pids := strings.Fields(read(dir + "/cgroup.procs"))
	if slices.ContainsFunc(pids, func(pid string) bool {
		name := read("/proc/" + pid + "/comm") // empty if a probe has just ended
		return name != "" && name != "bwrap\n" && !strings.HasPrefix(name, "bulkhead")
	}) {
		return false
	}
	_ = os.Mkdir(dir+"/"+leaf, 0o755) // whatever fails here, the last write fails too
	for _, pid := range pids {
		_ = write(dir+"/"+leaf+"/cgroup.procs", pid)
	}
	return write(dir+"/cgroup.subtree_control", "+pids +memory") == nil
}

func read(path string) string {
	text, _ := os.ReadFile(path) // a missing file lists nothing
	return string(text)
}
