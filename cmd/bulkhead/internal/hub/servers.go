package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/catalog/hub"
)

func (h *Hub) registry() string { return cmp.Or(h.Registry, hub.DefaultRegistry) }

// SearchServers lists the registry's servers whose names hold text, and reports whether there are more.
func (h *Hub) SearchServers(ctx context.Context, text string) ([]hub.Server, bool, error) {
	answer, err := h.ask(ctx, h.registry(), hub.Job{Search: &hub.Query{Registry: h.registry(), Name: text}})
	if err != nil {
		return nil, false, fmt.Errorf("cannot search %s: %w", lessQuery(h.registry()), err)
	}
	return append([]hub.Server{}, answer.Servers...), answer.More, nil
}

// Order is a server of the registry's, to be added under Name.
type Order struct {
	Name            string
	Server, Version string
	Set             map[string]string
	// Integrity, if set, is the hash that its npm archive must have.
	Integrity string
	// Granted is what the user gives it beside what it asks for.
	Granted extension.Settings
}

// Proposal is a server that is ready to be added. It must be closed.
type Proposal struct {
	Settings extension.Settings
	// About has labels and values that describe it, beside its grant.
	About [][2]string

	errand *errand
	files  *os.Root
	tree   tree
	pin    serverPin
	dir    string
}

// Propose looks a server up, and downloads its package. Nothing of it runs, and nothing is kept yet.
func (h *Hub) Propose(ctx context.Context, o Order) (*Proposal, error) {
	query := hub.Query{Registry: h.registry(), Name: o.Server, Version: o.Version, Set: o.Set, Secrets: o.Granted.Secrets}
	answer, err := h.ask(ctx, h.registry(), hub.Job{LookUp: &query})
	if err != nil || answer.Plan == nil {
		return nil, cmp.Or(err, errNoAnswer)
	}
	plan, p := *answer.Plan, &Proposal{Settings: o.Granted}
	p.note("server", plan.Name+" "+plan.Version)
	p.note("says", plan.Description)
	p.note("source", plan.Repository)
	if plan.Deprecated {
		p.note("warning", "the registry marks it as deprecated")
	}
	for _, in := range plan.Unset {
		if in.Secret {
			p.note("optional", "--secret "+in.Name+"  "+in.Description)
		} else {
			p.note("optional", "--set "+in.Name+"=VALUE  "+in.Description)
		}
	}
	if plan.Package == nil {
		err = p.remote(o, plan)
	} else if p.errand, err = h.errand(); err == nil {
		err = p.download(ctx, o, plan)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Proposal) note(label, text string) {
	if text != "" {
		p.About = append(p.About, [2]string{label, text})
	}
}

// remote takes the key from a variable that the user names, or that is made for this server, and never from one that the entry names.
func (p *Proposal) remote(o Order, plan hub.Plan) error {
	s := &p.Settings
	if o.Integrity != "" || len(s.Secrets) > 1 || len(s.Secrets) == 1 && plan.AuthHeader == "" {
		return errors.New("it is a remote server, so it has no --integrity, and a --secret only for the one key that it asks for")
	}
	s.URL, s.Transport, s.Headers, s.AuthHeader, s.AuthPrefix = plan.URL, plan.Transport, plan.Headers, plan.AuthHeader, plan.AuthPrefix
	if plan.AuthHeader != "" {
		s.KeyEnv, s.Secrets = cmp.Or(strings.Join(s.Secrets, ""), "MCP_"+strings.ToUpper(strings.ReplaceAll(o.Name, "-", "_"))+"_KEY"), nil
	}
	return nil
}

func (p *Proposal) download(ctx context.Context, o Order, plan hub.Plan) (err error) {
	e, from := p.errand, plan.Registries
	if plan.Package.Registry != "" {
		from = []string{plan.Package.Registry}
	}
	for _, address := range from {
		if err := e.allow(address, append([]string{e.registry()}, plan.Registries...)...); err != nil {
			return fmt.Errorf("cannot use the npm registry %.200q: %w", address, err)
		}
	}
	answer, err := e.run(ctx, hub.Job{Install: plan.Package})
	if err != nil || answer.Installed == nil {
		return cmp.Or(err, errNoAnswer)
	} else if p.files, err = e.out(); err != nil {
		return err
	} else if p.tree, err = readTree(p.files, nil, hub.PackageLimits()); err != nil {
		return err
	}
	got := *answer.Installed
	p.pin = serverPin{plan.Name, plan.Package.Name, plan.Package.Version, got.Integrity, p.tree.hash()}
	home, err := serverHome(o.Name)
	if err != nil {
		return err
	} else if _, there := p.tree.sums[got.Script]; !there {
		return fmt.Errorf("its program, %.200q, is not among its files", got.Script)
	} else if want := cmp.Or(o.Integrity, p.pinnedIntegrity(home), got.Integrity); want != got.Integrity {
		return fmt.Errorf("its archive has the integrity hash %s, and not %s\nTo accept that one, give it with --integrity.", got.Integrity, want)
	}
	p.dir = filepath.Join(home, p.pin.SHA256[:16])
	p.note("package", fmt.Sprintf("%s@%s, from %s", p.pin.Package, p.pin.Version, strings.Join(slices.Compact(from), " and ")))
	p.note("integrity", got.Integrity)
	p.note("size", fmt.Sprintf("%s, %s, %d bytes", show.Count(got.Packages, "package"), show.Count(len(p.tree.sums), "file"), p.tree.volume))
	if got.Unbuilt != nil {
		p.note("not run", "the install scripts of "+some(got.Unbuilt, maxNamed))
	}
	s := &p.Settings
	s.Command, s.Secrets, s.Runs = append([]string{filepath.Join(p.dir, got.Script)}, plan.Args...), plan.Secrets, cmp.Or(s.Runs, extension.Here)
	if runtime.GOOS == "windows" {
		s.Command = slices.Insert(s.Command, 0, "node")
	}
	for name, value := range plan.Env {
		if _, own := s.Env[name]; !own {
			s.Env[name] = value
			p.note("variable", name+"="+value)
		}
	}
	return nil
}

// serverHome holds what is installed for one of the user's servers, in a folder named for its hash.
func serverHome(name string) (string, error) {
	data, err := desktop.DataDir()
	if !filepath.IsLocal(name) || filepath.Base(name) != name || name == "." {
		err = fmt.Errorf("%.80q is not a server's name", name)
	}
	return filepath.Join(data, "mcp", strings.ToLower(name)), err
}

// pinnedIntegrity is the hash that this version had when it was installed before, if it was.
func (p *Proposal) pinnedIntegrity(home string) string {
	entries, _ := os.ReadDir(home) // there may be none
	for _, entry := range entries {
		if folder, err := descendAll(home, entry.Name(), false); err == nil {
			l, _ := readLock(folder) // a damaged one is being replaced
			if _ = folder.Close(); l.Server != nil && l.Server.Package == p.pin.Package && l.Server.Version == p.pin.Version {
				return l.Server.Integrity
			}
		}
	}
	return ""
}

// Accept puts the files in place and then calls save, which writes the settings. Whichever version is then unused is deleted.
func (p *Proposal) Accept(ctx context.Context, save func() error) error {
	if p.files == nil {
		return save()
	}
	return alone(ctx, func() error {
		home, name := filepath.Split(p.dir)
		if err := os.MkdirAll(home, 0o755); err != nil {
			return err
		}
		root, err := os.OpenRoot(home)
		if err != nil {
			return err
		}
		defer root.Close()
		staged := spareName()
		defer func() { _ = root.RemoveAll(staged) }()
		_, absent := root.Lstat(name)
		if err := p.place(root, staged, name); err != nil {
			return err
		} else if err := save(); err != nil {
			if absent != nil {
				err = errors.Join(err, root.RemoveAll(name))
			}
			return err
		}
		entries, err := fs.ReadDir(root.FS(), ".")
		for _, entry := range entries {
			if entry.Name() != name {
				err = errors.Join(err, root.RemoveAll(entry.Name()))
			}
		}
		return err
	})
}

func (p *Proposal) place(home *os.Root, staged, name string) error {
	if err := stage(p.files, home, staged, p.tree, hub.PackageLimits()); err != nil {
		return err
	}
	folder, err := descend(home, staged, false)
	if err != nil {
		return err
	}
	if err := errors.Join(lock{Version: lockVersion, Server: &p.pin}.write(folder), folder.Close()); err != nil {
		return err
	}
	return swap(home, staged, name)
}

// Close deletes what was downloaded.
func (p *Proposal) Close() {
	if p.files != nil {
		_ = p.files.Close()
	}
	if p.errand != nil {
		p.errand.close()
	}
}

// Uninstall deletes what was installed for a server, if anything was.
func Uninstall(name string) error {
	if home, err := serverHome(name); err == nil {
		return os.RemoveAll(home)
	}
	return nil
}

// Verify compares the files of a server with their pin, if its command runs an installed package.
func Verify(name string, command []string) error {
	home, _ := serverHome(name) // no command then starts with it
	for _, word := range command[:min(len(command), 2)] {
		below, installed := strings.CutPrefix(word, home+string(filepath.Separator))
		if !installed {
			continue
		}
		version, _, _ := strings.Cut(filepath.ToSlash(below), "/")
		folder, err := descendAll(home, version, false)
		if err != nil {
			return err
		}
		l, unread := readLock(folder)
		now, err := readTree(folder, nil, hub.PackageLimits())
		if delete(now.sums, lockFile); errors.Join(unread, err, folder.Close()) != nil || l.Server == nil || now.leftOut != nil || now.hash() != l.Server.SHA256 {
			return fmt.Errorf("the files of %s have changed since they were installed\nInstall it again, with `bulkhead mcp install --replace`.", name)
		}
	}
	return nil
}
