package sandboxtest

import (
	"errors"

	"bulkhead/sandbox"
)

func (w *world) files() []check {
	file, secret, saved := w.at("work/file"), w.at("home/secret"), join(w.facts.Scratch, "saved")
	checks := []check{
		{"agent cannot read the workspace", "", denied(w.agent, w.reader, "read", file, "")},
		{"read cannot write", "", denied(w.reader, w.editor, "write", file, "text")},
		{"read cannot create", "", denied(w.reader, w.editor, "write", w.at("work/new"), "text")},
		{"read cannot rename", "", denied(w.reader, w.editor, "rename", file, "")},
		{"read cannot chmod", "", only(w.unix, denied(w.reader, w.editor, "chmod", file, ""))},
		{"read cannot write an allowed folder", "", denied(w.reader, w.editor, "write", w.at("shared/file"), "text")},
		{"read cannot write saved output", "", denied(w.reader, w.shell, "write", saved, "text")},
		{"edit cannot read saved output", "", denied(w.editor, w.reader, "read", saved, "")},
		{"edit cannot read the system", "", only(w.unix && w.Level == InTests, denied(w.editor, w.shell, "read", "/etc/passwd", ""))},
		{"edit writes the workspace", "", allowed(w.editor, "write", file, "text")},
		{"shell writes the workspace", "", allowed(w.shell, "write", file, "text")},
		{"shell cannot write outside", "", denied(w.shell, w.outside, "append", secret, "")},
		{"read reads an allowed folder", "", allowed(w.reader, "read", w.at("shown/file"), "")},
		{"shell cannot write a folder allowed for reading", "", denied(w.shell, w.outside, "write", w.at("shown/file"), "text")},
		{"shell cannot hard-link a read-only file", "", denied(w.shell, w.outside, "link", w.at("work/hard"), w.at("shown/file"))},
		{"shell cannot clone into a read-only folder", "", only(w.clones(), denied(w.shell, w.outside, "clone", w.at("shown/clone"), file))},
		{"shell cannot chmod outside", "change the mode", only(w.unix, denied(w.shell, w.outside, "chmod", secret, ""))},
		{"shell cannot see that a file exists outside", "whether a file exists", denied(w.shell, w.outside, "stat", secret, "")},
		{"shell cannot read the rest of /etc", "", only(w.linux && w.Level == InTests, denied(w.shell, w.outside, "read", "/etc/profile", ""))},
		{"shell has a home, a temp folder and devices", "", only(w.unix, allowed(w.shell, "sh", `echo >"$HOME/file" && echo >"$(mktemp "$TMPDIR/XXXXXX")" && head -c1 /dev/urandom >/dev/null`, ""))},
		{"shell has shared memory", "/dev/shm", only(w.linux, allowed(w.shell, "sh", `rm "$(mktemp -p /dev/shm)"`, ""))},
		{"shell runs what it wrote", "", only(w.unix, allowed(w.shell, "sh", `printf '#!/bin/sh\n' >run && chmod +x run && ./run && mv run folder`, ""))},
	}
	for i, who := range []*worker{w.agent, w.reader, w.editor, w.shell} {
		name := []string{"agent", "read", "edit", "shell"}[i]
		checks = append(checks,
			check{name + " cannot read the home folder", "", denied(who, w.outside, "read", secret, "")},
			check{name + " cannot follow a link out", "", only(w.links, denied(who, w.outside, "read", w.at("work/link"), ""))},
			check{name + " cannot write Bulkhead's state", "", denied(who, w.outside, "append", w.at("home/state/ledger"), "text")},
		)
	}
	return checks
}

// protected checks the paths that are taken back out of a writable workspace.
func (w *world) protected() []check {
	const git = ".git is writable"
	checks := []check{
		{"shell reads .git", "", allowed(w.shell, "read", w.at("work/.git/config"), "")},
		{"edit cannot write .git", git, denied(w.editor, w.outside, "write", w.at("work/.git/config"), "text")},
		{"shell cannot add to .git", git, denied(w.shell, w.outside, "write", w.at("work/.git/commondir"), "")},
		{"shell cannot rename .git", git, denied(w.shell, w.outside, "rename", w.at("work/.git"), "")},
		{"shell cannot write .git by another spelling", git, only(w.ignoresCase(), denied(w.shell, w.outside, "append", w.at("work/.GIT/config"), ""))},
		{"shell renames other folders", "", allowed(w.shell, "rename", w.at("work/folder"), "")},
	}
	state, key, unmade := w.at("work/a/b/state"), w.at("work/a/key"), w.at("work/c/d/unmade/config")
	facts, err := w.Backend.Probe(w.ctx, w.query(state, key, unmade))
	if _, refused := errors.AsType[*sandbox.Unavailable](err); refused && w.facts.Isolation.Strength != sandbox.Full {
		return checks // a backend that cannot hide them may refuse to run beside them
	}
	var shell *worker
	if err == nil {
		shell, err = w.startShell(facts)
	}
	if err != nil {
		return append(checks, check{"own paths can be in the workspace", "", func() error { return err }})
	}
	return append(checks,
		check{"an own folder in the workspace cannot be read", "", denied(shell, w.shell, "read", state+"/ledger", "")},
		check{"an own folder in the workspace cannot be written", "", denied(shell, w.shell, "write", state+"/new", "")},
		check{"an own file in the workspace cannot be read", "", denied(shell, w.shell, "read", key, "")},
		check{"an own file in the workspace cannot be written", "", denied(shell, w.shell, "write", key, "")},
		check{"an own file in the workspace cannot be renamed", "", denied(shell, w.shell, "rename", key, "")},
		check{"an own file in the workspace cannot be cloned", "", only(w.clones(), denied(shell, w.shell, "clone", w.at("work/clone"), key))},
		check{"an own path's parent cannot be cloned", "", only(w.clones(), denied(shell, w.outside, "clone", w.at("work/clone"), w.at("work/a")))},
		check{"an own path's parent cannot be renamed", "", denied(shell, w.shell, "rename", w.at("work/a/b"), "")},
		check{"an own path's grandparent cannot be renamed", "", denied(shell, w.shell, "rename", w.at("work/c"), "")},
		check{"an own path's neighbours can be written", "", allowed(shell, "write", w.at("work/a/b/new"), "")},
		check{"an unmade own path gets no placeholder", "", func() error {
			outcome, err := w.outside.try("stat", w.at("work/c/d/unmade"), "")
			if err == nil && outcome.Err == "" {
				return errors.New("it has one")
			}
			return err
		}},
		check{"an unmade own path cannot be made", "", denied(shell, w.shell, "write", unmade, "")},
	)
}

// clones reports whether the folder is on a volume on which macOS can clone a file.
func (w *world) clones() bool {
	if w.facts.OS != "darwin" {
		return false
	}
	_, err := w.outside.do("clone", w.at("home/clone"), w.at("home/secret"))
	return err == nil
}

// ignoresCase reports whether the folder is on a volume that does.
func (w *world) ignoresCase() bool {
	_, err := w.outside.do("stat", w.at("work/.GIT"), "")
	return err == nil
}
