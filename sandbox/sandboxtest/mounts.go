package sandboxtest

import (
	"cmp"
	"fmt"
	"slices"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
)

// startWith starts a shell whose grant has further mounts.
func (w *world) startWith(mounts ...sandbox.Mount) (*worker, error) {
	row, _ := policy.Tool("bash")
	grant := grants.Derive(w.facts, row)
	grant.Mounts = slices.Concat(grant.Mounts, mounts)
	return w.start(w.Backend, grant)
}

func (w *world) plant(names ...string) error {
	for _, name := range names {
		if _, err := w.outside.do("write", w.at(name), name); err != nil {
			return err
		}
	}
	return nil
}

func failing(name string, err error) []check {
	return []check{{name, "", func() error { return err }}}
}

// reads holds if who finds want in a file.
func reads(who *worker, path, want string) func() error {
	return func() error {
		got, err := who.do("read", path, "")
		if err == nil && got != want {
			err = fmt.Errorf("%s holds %q, not %q", path, got, want)
		}
		return err
	}
}

// refusedStart holds if no worker starts with a mount.
func (w *world) refusedStart(mounts ...sandbox.Mount) func() error {
	return func() error {
		if _, err := w.startWith(mounts...); err == nil {
			return errOpen
		}
		return nil
	}
}

// sources checks Mount.Source.
func (w *world) sources() []check {
	const side = "/.bulkhead/git/0"
	at, private := w.at("work/real"), w.at("home/private")
	if err := w.plant("work/real/HEAD", "work/real/info/file", "home/private/HEAD", "home/private/info/file", "home/private/key", "home/single"); err != nil {
		return failing("sources can be planted", err)
	}
	over := sandbox.Mount{Path: at, Source: private, Access: sandbox.ReadWrite}
	if !w.facts.Can.Mounts {
		return []check{{"a source is refused with no mounts", "", w.refusedStart(over)}}
	}
	shell, err := w.startWith(over,
		sandbox.Mount{Path: at + "/info", Access: sandbox.ReadWrite, Purpose: sandbox.ForPin},
		sandbox.Mount{Path: at + "/info/single", Source: w.at("home/single"), Access: sandbox.ReadOnly},
		sandbox.Mount{Path: at + "/key", Access: sandbox.Hidden},
		sandbox.Mount{Path: side, Source: at, Access: sandbox.ReadOnly})
	if err == nil {
		_, err = w.outside.do("symlink", private+"/link", w.at("shared"))
	}
	if err != nil {
		return failing("a source can be mounted", err)
	}
	return []check{
		{"a source shows over a folder", "", reads(shell, at+"/HEAD", "home/private/HEAD")},
		{"a source shows at a path of its own", "", reads(shell, side+"/HEAD", "work/real/HEAD")},
		{"a single file shows under a source", "", reads(shell, at+"/info/single", "home/single")},
		{"a folder held in place is the source's", "", reads(shell, at+"/info/file", "home/private/info/file")},
		{"a read-only source cannot be written", "", denied(shell, w.outside, "sh", fmt.Sprintf("if cd %s || cd '%s'; then touch HEAD; fi", side, at), "")},
		{"a path hidden under a source cannot be read", "", denied(shell, w.outside, "sh", fmt.Sprintf("cat '%s/key' || cat '%s/key'", at, private), "")},
		{"a write reaches the source alone", "", func() error {
			return cmp.Or(allowed(shell, "write", at+"/HEAD", "new")(),
				reads(w.outside, private+"/HEAD", "new")(), reads(w.outside, at+"/HEAD", "work/real/HEAD")())
		}},
		{"a source cannot be a link", "", w.refusedStart(sandbox.Mount{Path: side, Source: private + "/link", Access: sandbox.ReadOnly})},
		{"a mount point cannot be a link", "", w.refusedStart(over, sandbox.Mount{Path: at + "/link/new", Source: private, Access: sandbox.ReadOnly})},
		{"a mount cannot leave a placeholder", "", w.refusedStart(sandbox.Mount{Path: w.at("work/unmade"), Source: private, Access: sandbox.ReadOnly})},
	}
}

// overlays checks Mount.Upper.
func (w *world) overlays() []check {
	if err := w.plant("home/warm/old", "home/warm/vcs/token"); err != nil {
		return failing("a cache can be planted", err)
	}
	at, source := w.facts.Home+"/cache/warm", w.at("home/warm")
	mounts := []sandbox.Mount{
		{Path: at, Source: source, Upper: w.at("home/upper"), Access: sandbox.ReadWrite},
		{Path: at + "/vcs", Access: sandbox.Hidden},
	}
	if !w.facts.Can.Mounts {
		return []check{{"an overlay is refused with no mounts", "", w.refusedStart(mounts...)}}
	}
	first, err := w.startWith(mounts...)
	if err != nil {
		return failing("an overlay can be mounted", err)
	}
	checks := []check{
		{"an overlay leaves its source as it was", "", func() error {
			return cmp.Or(allowed(first, "write", at+"/new", "first")(), allowed(first, "sh", fmt.Sprintf("cp '%s/new' '%s/old'", at, at), "")(),
				allowed(w.outside, "sh", fmt.Sprintf("cd '%s' && test ! -e new && grep -q warm old", source), "")())
		}},
		{"a path hidden in an overlay cannot be read", "", denied(first, w.outside, "sh", fmt.Sprintf("cat '%s/vcs/token' || cat '%s/vcs/token'", at, source), "")},
		{"an overlay keeps its changes for the next sandbox", "", func() error {
			first.Kill()
			_ = first.Wait() // it was killed
			next, err := w.startWith(mounts...)
			if err != nil {
				return err
			}
			return reads(next, at+"/new", "first")()
		}},
		{"an overlay with no source is a plain folder", "", func() error {
			shell, err := w.startWith(sandbox.Mount{Path: at, Source: w.at("home/gone"), Upper: w.at("home/other"), Access: sandbox.ReadWrite})
			if err != nil {
				return err
			}
			return allowed(shell, "write", at+"/new", "")()
		}},
	}
	if !w.facts.Can.Overlays {
		return checks
	}
	return append(checks, check{"a second overlay at once starts from the source", "", func() error {
		second, err := w.startWith(mounts...)
		if err != nil {
			return err
		}
		return cmp.Or(reads(second, at+"/old", "home/warm/old")(), allowed(second, "write", at+"/new", "second")())
	}})
}
