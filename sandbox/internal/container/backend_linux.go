package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/bounds"
	"bulkhead/sandbox/internal/layout"
	"bulkhead/sandbox/internal/plan"
	"bulkhead/sandbox/internal/survey"
)

// Engine runs containers.
type Engine interface {
	// Sockets lists where it takes orders.
	Sockets() []string
	// Cgroups reports whether it can limit processes and memory.
	Cgroups() bool
	// AddsMounts reports whether its own settings can add mounts to a container.
	AddsMounts() bool
	// Profile names the seccomp profile that its own settings put in place of its allowlist, if any.
	Profile() string
	// Find makes an image that it already has ready to run.
	Find(ctx context.Context, name string) (Image, error)
	// Run starts box, whose folder is furnished. ctx bounds only the start.
	Run(ctx context.Context, box Box) (Running, error)
	// Collect removes this user's containers that are Abandoned. What it leaves, the next call takes.
	Collect(ctx context.Context)
}

// Running is a container. The caller closes its files.
type Running struct {
	// Closing Stdin ends the container within seconds, with or without its engine.
	Stdin          io.WriteCloser
	Stdout, Stderr io.ReadCloser
	// Kill asks the engine to end it at once.
	Kill func()
	// Wait returns once it has been removed, or its engine has gone.
	Wait func() error
}

// Backend is a sandbox.Backend over an engine.
type Backend struct {
	// Mode is what --sandbox calls it.
	Mode string
	// Connect finds the engine, or returns a *sandbox.Unavailable.
	Connect func(ctx context.Context, facts sandbox.Facts, q sandbox.Query) (Engine, error)
	// Own lists the engine's settings and storage, by which a worker could have it run anything. It may be nil.
	Own func(q sandbox.Query) []string

	found atomic.Pointer[machine]
}

// machine is what a probe has found.
type machine struct {
	engine Engine
	// site lacks a Folder. Each is made under folders.
	site    Site
	folders string
	sockets []string
	// foreign says that the user was told of a kernel that is not the host's.
	foreign bool
}

// pins has the image that each name has stood for in this process. A session probes again when its repositories change.
var pins sync.Map

// Name implements sandbox.Backend.
func (b *Backend) Name() string { return b.Mode }

// Probe implements sandbox.Backend.
func (b *Backend) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	if b.Own != nil {
		q.Own = slices.Concat(q.Own, b.Own(q))
	}
	facts, err := survey.Facts(q)
	if err != nil {
		return facts, err
	}
	m, err := b.connect(ctx, facts, q)
	if err != nil {
		return facts, cmp.Or(ctx.Err(), err)
	}
	layout.Describe(&facts, b.Mode, false)
	cgroups := ""
	if m.engine.Cgroups() {
		cgroups, m.site.Defaults = b.Mode+"'s cgroups", bounds.Defaults()
	}
	if err := bounds.Settle(&facts, q.Limits, bounds.Walls{SizedTemp: facts.Temp == ""}, cgroups); err != nil {
		return facts, err
	}
	var collecting sync.WaitGroup
	defer collecting.Wait()
	collecting.Go(func() {
		m.engine.Collect(ctx)
		sweep(m.folders)
	})
	greeting, err := m.try(ctx, q.Program)
	if err != nil {
		return facts, cmp.Or[error](ctx.Err(), &sandbox.Unavailable{Backend: b.Mode, Reason: err.Error(),
			Fix: "Check that " + b.Mode + " runs containers on this machine, with the runtime and the image that your settings name."})
	}
	m.foreign = greeting.Kernel != plan.Kernel()
	m.describe(&facts, greeting)
	b.found.Store(m)
	return facts, nil
}

func (b *Backend) connect(ctx context.Context, facts sandbox.Facts, q sandbox.Query) (m *machine, err error) {
	m = &machine{folders: filepath.Join(facts.CacheDir, "containers"), site: Site{UID: os.Getuid(), GID: os.Getgid()}}
	m.site.Hostname, _ = os.Hostname() // an engine makes one up
	m.site.Groups, _ = os.Getgroups()  // with none, a worker only has less
	if m.site.CPUs, err = strconv.Atoi(cmp.Or(q.Options["container_cpus"], "0")); err != nil || m.site.CPUs < 0 || m.site.CPUs > 1<<16 {
		return nil, fmt.Errorf("cannot limit a container to %s cores\nUse 1 to 65536, or 0 for all.", q.Options["container_cpus"])
	}
	if m.engine, err = b.Connect(ctx, facts, q); err != nil {
		return nil, err
	}
	if m.site.CPUs > 0 && !m.engine.Cgroups() {
		return nil, fmt.Errorf("cannot limit a container's cores: %s has no cgroups here\nTake container_cpus out of your settings.", b.Mode)
	}
	m.sockets = guarded(m.engine.Sockets(), q)
	if err := keepFrom(m.sockets, slices.Concat([]string{facts.Workspace}, facts.AllowRead, facts.AllowWrite)...); err != nil {
		return nil, err
	}
	name := q.Options["image"]
	if name == "" {
		return m, nil
	}
	key := fmt.Sprint(b.Mode, m.engine.Sockets(), q.Session, q.CacheDir, name)
	if pinned, ok := pins.Load(key); ok {
		m.site.Image, _ = pinned.(Image)
	} else if m.site.Image, err = m.engine.Find(ctx, name); err == nil {
		pins.Store(key, m.site.Image)
	}
	return m, err
}

// try starts a container with nothing to do, from the image if there is one.
func (m machine) try(ctx context.Context, program string) (plan.Greeting, error) {
	m.foreign = true
	p, err := m.start(ctx, sandbox.Spec{Program: program, Grant: sandbox.Grant{Exec: true}}, plan.Plan{Walls: plan.Namespaces, Probe: true, Bare: m.engine.AddsMounts()})
	if err != nil {
		return plan.Greeting{}, err
	}
	p.Stream().Close()
	defer context.AfterFunc(ctx, p.Kill)()
	return p.greeting, p.Wait()
}

func (m *machine) describe(facts *sandbox.Facts, greeting plan.Greeting) {
	isolation := &facts.Isolation
	isolation.Layers = []string{"a container for each worker", "no capabilities", "seccomp"}
	if greeting.ABI > 0 {
		isolation.Layers = append(isolation.Layers, fmt.Sprintf("Landlock ABI %d", greeting.ABI))
	}
	if m.site.CPUs > 0 {
		isolation.Limits += fmt.Sprintf(", %d of the cores", m.site.CPUs)
	}
	if facts.Image = m.site.Image.ImageFacts; facts.Image.Ref != "" {
		facts.Toolchains = []sandbox.Toolchain{{Name: "image", Root: facts.Image.Ref}}
	}
	if m.foreign {
		isolation.Layers = append(isolation.Layers, "a kernel of its own")
		isolation.Strength, isolation.Fix = sandbox.Reduced, "A runtime on the host's kernel, such as runc, has no such gap."
		isolation.Gaps = []string{"Under another kernel a worker cannot check its mounts. A running command that swaps a folder " +
			"for a link, just as another worker starts, could give that worker the link's target."}
	}
	if profile := m.engine.Profile(); profile != "" {
		isolation.Strength = sandbox.Reduced
		isolation.Gaps = append(isolation.Gaps, fmt.Sprintf("The engine's settings replace its seccomp allowlist with %.200q, which may allow more. Bulkhead's own filter stays.", profile))
		isolation.Fix = strings.TrimSpace(isolation.Fix + " Take the seccomp profile out of Podman's containers.conf, or Docker's daemon.json.")
	}
}

// Start implements sandbox.Backend.
func (b *Backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	m := b.found.Load()
	if m == nil {
		return nil, errors.New("cannot start a sandbox: " + b.Mode + " has not been probed")
	}
	// No overlays: the daemon would mount one as root, from folders that a worker has written.
	return layout.Start(ctx, s, false, func(s sandbox.Spec, p plan.Plan, _ func()) (sandbox.Process, error) {
		return m.start(ctx, s, p)
	})
}

func (m *machine) start(ctx context.Context, s sandbox.Spec, p plan.Plan) (started *process, err error) {
	steps, err := withSubmounts(p.Steps)
	if err != nil {
		return nil, err
	}
	folder, err := makeFolder(m.folders)
	if err != nil {
		return nil, fmt.Errorf("cannot make a container's folder: %w", err)
	}
	defer func() {
		if started == nil {
			removeFolder(folder)
		}
	}()
	site := m.site
	site.Folder = folder.Name()
	box := Describe(s, steps, site)
	for _, bind := range box.Binds {
		if err := keepFrom(m.sockets, bind.Source); err != nil {
			return nil, err
		}
	}
	if p.Steps, err = furnish(box, steps); err != nil {
		return nil, err
	}
	p.Program, p.Grant, p.Image = s.Program, s.Grant, box.Image.ID != ""
	if !m.engine.Cgroups() {
		p.Rlimits = new(bounds.Keeper).Rlimits(s.Grant.Limits)
		box.Limits.Processes, box.Limits.MemoryMiB = 0, 0
	}
	return m.launch(ctx, box, p, s.Stderr, func() { removeFolder(folder) })
}
