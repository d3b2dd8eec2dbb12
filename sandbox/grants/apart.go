package grants

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/sandbox"
)

// Fault says why a row's worker cannot start on the machine of these facts, if it cannot.
func Fault(facts sandbox.Facts, row policy.Row) error {
	named := facts.Apart.Named[row.Worker]
	switch {
	case row.Extras.Has(policy.Named) && named.Fault != "":
		return errors.New(named.Fault)
	case row.Extras.Has(policy.Apart) && (facts.Apart.Dir == "" || row.Extras.Has(policy.Named) && len(named.Path) == 0):
		return fmt.Errorf("no program is named for %s", row.Worker)
	}
	return nil
}

// setApart takes all that is the shell's out of the facts, and puts the worker's own in its place.
func (d *draft) setApart() {
	f, worker := &d.facts, d.row.Worker
	if f.Home, f.AllowEnv = f.Apart.Home(worker), nil; f.Temp != "" {
		f.Temp = f.Apart.Temp(worker)
	}
	own := func(entries []string) (moved []string) {
		for _, entry := range entries {
			name, value, _ := strings.Cut(entry, "=")
			moved = append(moved, name+"="+f.Apart.Of(worker, value))
		}
		return moved
	}
	// A cache that two workers wrote, even in turn, would let one choose what the other runs.
	caches := sandbox.Caches{Env: own(d.warmth().Env)}
	for _, m := range d.warmth().Mounts {
		m.Path, m.Source, m.Upper = f.Apart.Of(worker, m.Path), f.Apart.Of(worker, m.Source), f.Apart.Of(worker, m.Upper)
		caches.Mounts = append(caches.Mounts, m)
	}
	caches.Env = append(caches.Env, f.Apart.Env...)
	if !d.files {
		f.Identity = sandbox.IdentityFacts{}
	}
	if !d.files || d.named { // the host's caches hold the user's private packages
		caches, f.Apart.Downloads = sandbox.Caches{}, nil
	}
	f.Build.Layered, f.Build.Plain, f.Build.Env = caches, caches, own(f.Build.Env)
	if d.named {
		named := f.Apart.Named[worker]
		f.Path, f.Links, f.Build.Secrets = named.Path, named.Links, slices.Concat(f.Build.Secrets, named.Secrets)
	}
	f.Path = slices.Clone(f.Path)
	for i, dir := range f.Path {
		f.Path[i] = f.Apart.Of(worker, dir)
	}
}

// settle gives the worker's own folders.
func (d *draft) settle() {
	if d.visible("/tmp") { // the host's has been granted
		d.facts.Temp = d.facts.Apart.Temp(d.row.Worker)
	}
	d.grant.PrivateTmp = d.facts.Temp == ""
	d.give(sandbox.ReadWrite, sandbox.ForHome, d.facts.Home, d.facts.Temp)
	d.give(sandbox.ReadOnly, sandbox.ForDownloads, d.facts.Apart.Downloads...)
}

// reach gives what the user's settings name, in place of the workspace.
func (d *draft) reach() {
	named := d.facts.Apart.Named[d.row.Worker]
	if d.files {
		d.give(d.access, sandbox.ForUser, named.Write...)
		d.give(sandbox.ReadOnly, sandbox.ForUser, named.Read...)
		d.freeze(sandbox.ForGit, named.Frozen...)
	}
	if d.apart {
		d.give(sandbox.ReadOnly, sandbox.ForProgram, named.Installed...)
	}
}

// seesWorkspace reports whether the worker sees any of it.
func (d *draft) seesWorkspace() bool {
	for path, m := range d.tree {
		if m.Access != sandbox.Hidden && sandbox.Within(path, d.facts.Workspace) {
			return d.named || d.apart || d.visible(d.facts.Workspace)
		}
	}
	return d.visible(d.facts.Workspace)
}
