package container

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/plan"
)

// The labels of every container.
const (
	// UserLabel has the number of the user who started it.
	UserLabel = "bulkhead.user"
	// FolderLabel names its folder, which is locked for as long as its launcher lives.
	FolderLabel = "bulkhead.folder"
	// workerLabel says what runs in it, for people.
	workerLabel = "bulkhead.worker"
)

// Site is what a container depends on beside its grant.
type Site struct {
	// Folder is the container's own on the host, and ends with its name. No worker gets it.
	Folder   string
	Hostname string
	UID, GID int
	Groups   []int
	// Image is the toolchain, if the user has named one.
	Image Image
	// Defaults bound a worker whose grant has no limits. CPUs is 0 for all.
	Defaults sandbox.Limits
	CPUs     int
}

// Image is an image that an engine has.
type Image struct {
	sandbox.ImageFacts
	// ID is what the engine starts it by. It cannot come to mean another.
	ID string
}

// Box is one container, in terms that every engine has. All that it leaves unsaid is the same
// for each: a read-only root, namespaces of its own, no capabilities and no new privileges.
type Box struct {
	Site
	Name   string
	Labels map[string]string
	Args   []string
	// Binds are in order, and none is covered by a later one.
	Binds []Bind
	// Links are to be in the root, if there is no image.
	Links []sandbox.Link
	// Exec asks for terminals and /dev/shm, and PrivateTmp for /tmp.
	Exec, PrivateTmp bool
	Limits           sandbox.Limits
}

// Bind shows one of the host's paths.
type Bind struct {
	Source, Path    string
	Writable, IsDir bool
	// Mask says that Source is to be made: an empty folder, or a file that cannot be opened.
	Mask bool
}

// Root is the folder that stands in for an image. It has only links and mount points.
func (s Site) Root() string { return filepath.Join(s.Folder, "root") }

func (s Site) hosts() string { return filepath.Join(s.Folder, "hosts") }

// Describe translates s, whose mounts are to be made by steps. It is pure.
func Describe(s sandbox.Spec, steps []plan.Step, site Site) Box {
	grant, inside := s.Grant, plan.Inside(s.Program)
	box := Box{Site: site, Name: filepath.Base(site.Folder), Exec: grant.Exec, PrivateTmp: grant.PrivateTmp,
		Args:   slices.Concat([]string{inside}, s.Args, []string{plan.Contained}),
		Labels: map[string]string{UserLabel: strconv.Itoa(site.UID), FolderLabel: site.Folder, workerLabel: filepath.Base(s.Program)},
		Limits: sandbox.Limits{TempMiB: grant.Limits.TempMiB,
			Processes: cmp.Or(grant.Limits.Processes, site.Defaults.Processes), MemoryMiB: cmp.Or(grant.Limits.MemoryMiB, site.Defaults.MemoryMiB)}}
	if len(s.Args) > 0 {
		box.Labels[workerLabel] = s.Args[0]
	}
	add := func(b Bind) {
		box.Binds = append(slices.DeleteFunc(box.Binds, func(earlier Bind) bool { return sandbox.Within(earlier.Path, b.Path) }), b)
	}
	hasSystem := slices.ContainsFunc(grant.Mounts, func(m sandbox.Mount) bool { return m.Purpose == sandbox.ForSystem })
	if site.Image.ID != "" && grant.Exec && !hasSystem {
		add(Bind{Source: site.hosts(), Path: "/etc/hosts"})
	} else {
		box.Image, box.Links = Image{}, grant.Links
	}
	for i, step := range steps {
		if step.Kind == plan.Bind {
			add(Bind{Source: step.Source, Path: step.Path, Writable: step.Writable, IsDir: step.IsDir})
		} else {
			// Not a tmpfs, which Podman would fill with what it covers.
			add(Bind{Source: filepath.Join(site.Folder, "mask"+strconv.Itoa(i)), Path: step.Path, IsDir: step.IsDir, Mask: true})
		}
	}
	add(Bind{Source: s.Program, Path: inside})
	return box
}
