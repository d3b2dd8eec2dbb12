package denial

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"bulkhead/sandbox"
	"bulkhead/workers/internal/scope"
)

const (
	absent   = "no such file or directory"
	readOnly = "read-only file system"
	refused  = "permission denied"
)

// seatbelt says that the walls refuse everything with EPERM, as those of macOS do.
var seatbelt = runtime.GOOS == "darwin"

// forbidden also has the end of Windows' "Access is denied" and "Access to the path '…' is denied".
func (l line) forbidden() bool {
	return seatbelt && l.has("operation not permitted", "eperm") || runtime.GOOS == "windows" && l.has(" is denied", "eperm")
}

// names lists what a line may give as a path: whole quotations and fields first, as they may hold spaces.
func (l line) names() (names []string) {
	quoted := strings.FieldsFunc(" "+l.text, func(r rune) bool { return strings.ContainsRune("'\"`‘’", r) })
	for i := 1; i < len(quoted); i += 2 {
		names = append(names, quoted[i])
	}
	// The first field names the program that complains, unless it is all that could be a path.
	fields := strings.Split(strings.TrimSpace(l.text), ": ")
	if len(fields) > 2 && !strings.Contains(fields[0], " ") {
		fields = fields[1:]
	}
	for _, field := range fields {
		if strings.HasPrefix(field, "/") && !strings.Contains(field, " (") {
			names = append(names, field)
			continue
		}
		for word := range strings.FieldsFuncSeq(field, func(r rune) bool { return strings.ContainsRune(" \t'\"`‘’()[],;", r) }) {
			if !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, word+" ") }) {
				names = append(names, strings.TrimRight(word, ":"))
			}
		}
	}
	return names
}

func (q inquiry) absolute(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(cmp.Or(q.Dir, q.Workspace), name)
}

// hidden explains a mask. The command may have changed folder, so a relative name counts if a hidden path ends with it.
func (q inquiry) hidden(l line) Denial {
	if !l.has(refused, "eacces", "device or resource busy", "ebusy", readOnly, "unable to open", "cannot open") && !l.forbidden() {
		return Denial{}
	}
	for _, name := range l.names() {
		for _, path := range q.Hidden {
			if !sandbox.Within(path, q.Workspace) || !sandbox.Within(q.absolute(name), path) && !strings.HasSuffix(path, string(filepath.Separator)+filepath.Clean(name)) {
				continue
			}
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && opens(path) {
				continue // this backend does not mask it
			}
			d := say(fmt.Sprintf("%s is hidden, as it may hold secrets. --allow-env %s shows it to commands, with its values redacted from output.",
				q.Show(path), q.FileWord(path)))
			d.Askable = true
			return d
		}
	}
	return Denial{}
}

// halfSwitched explains a protected file that git could not update. Git goes on without it, and may exit 0.
func (q inquiry) halfSwitched(l line) Denial {
	if !l.has("unable to unlink", "unable to create file") || !l.has(readOnly, "device or resource busy") {
		return Denial{}
	}
	for _, name := range l.names() {
		if path := q.absolute(name); sandbox.Within(path, q.Protected...) {
			return say(fmt.Sprintf("git could not update %s, which is read-only in the sandbox because programs outside trust it. "+
				"Do not commit it as it stands. The user can finish outside with `git restore %s`.", q.Show(path), scope.ShellWord(q.Show(path))))
		}
	}
	return Denial{}
}

func opens(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		file.Close()
	}
	return err == nil
}

// path explains a path that is absent, read-only or closed because of the grant.
func (q inquiry) path(l line) Denial {
	var cause string
	switch {
	case l.has(readOnly, "erofs"):
		cause = readOnly
	case l.forbidden() && slices.ContainsFunc(l.names(), func(name string) bool { return sandbox.Within(q.absolute(name), q.Protected...) }):
		cause = readOnly
	case l.has(refused, "eacces"), l.forbidden():
		cause = refused
	case l.has(absent, "enoent", "directory nonexistent", ": no such file", "can't cd to", ": not found"):
		cause = absent
	default:
		return Denial{}
	}
	names := l.names()
	if cause == readOnly && len(names) > 1 && l.has("' to '") { // of a copy's two ends, it is the second that is written
		names[0], names[1] = names[1], names[0]
	}
	for _, name := range names {
		path := q.absolute(name)
		if !filepath.IsAbs(name) && !strings.HasPrefix(name, "../") && (cause != readOnly || !sandbox.Within(path, q.Protected...)) {
			continue
		}
		if strings.HasPrefix(name, "../") && strings.Contains(q.Command, "cd ") && !strings.Contains(q.Command, "cd "+name) || sandbox.Within(path, "/dev", "/proc") {
			continue
		}
		if d := q.judge(path, cause, cause == readOnly || q.writes(l, name)); d.Text != "" {
			return d
		}
	}
	return Denial{}
}

// writes guesses whether the command meant to change the path.
func (q inquiry) writes(l line, name string) bool {
	words := line{lower: strings.ReplaceAll(l.lower, strings.ToLower(name), "")}
	return words.has("create", "touch", "writ", "mkdir", "remove", "tee:") || strings.Contains(q.Command, ">"+name) || strings.Contains(q.Command, "> "+name)
}

func (q inquiry) judge(path, cause string, write bool) Denial {
	_, err := os.Lstat(path)
	missing := errors.Is(err, fs.ErrNotExist)
	at := nearest(path)
	if resolved, err := filepath.EvalSymlinks(at); err == nil { // as /bin is /usr/bin
		path = filepath.Join(resolved, strings.TrimPrefix(path, at))
	}
	rest, inHome := scope.Within(os.Getenv("HOME"), path)
	switch {
	case cause == absent && !missing:
	case inHome && cause == absent && !write && (strings.Contains(q.Command, "~/"+rest) || strings.Contains(q.Command, "HOME/"+rest)):
		d := outside("~/"+rest, false, false)
		d.Text = "~ is a private folder in the sandbox, and the user's " + d.Text
		return d
	case sandbox.Within(path, q.Protected...) && cause == readOnly:
		return say(q.Show(path) + " is read-only in the sandbox, because programs outside trust it. No flag lifts this.")
	case cause == readOnly && !seatbelt && q.ofImage(path):
		return say(scope.Quote(path) + " is part of the image, which is read-only. Put what is needed in the image, or install it under the workspace or ~.")
	case sandbox.Within(path, q.Write...) || cause == refused && !permitted(at, write):
	case sandbox.Within(path, q.Read...) && (cause == absent || !write):
	case cause == refused && !write && opens(path):
	case cause == absent:
		d := outside(path, write, missing)
		d.Unlikely = !q.plausible(path)
		return d
	default:
		d := outside(path, write, missing)
		d.IfExists = ""
		return d
	}
	return Denial{}
}

// ofImage reports whether a path is the system's, in a sandbox that was not granted the host's. A flag would grant the host's all the same.
func (q inquiry) ofImage(path string) bool {
	return sandbox.Within(path, "/bin", "/sbin", "/usr", "/lib", "/lib64", "/etc", "/var", "/opt") && !sandbox.Within("/usr/bin", q.Read...) && !sandbox.Within(path, q.Read...)
}

// outside names the flag for a path. A new file needs its folder.
func outside(path string, write, missing bool) Denial {
	verb, grant := "read", path
	if write {
		verb = "write"
	}
	if parent := filepath.Dir(path); write && missing && parent != "/" {
		grant = parent
	}
	word := scope.ShellWord(scope.Quote(grant))
	if rest, ok := strings.CutPrefix(grant, "~/"); ok {
		word = "~/" + scope.ShellWord(scope.Quote(rest))
	}
	d := say(fmt.Sprintf("%s is outside the paths that the sandbox may %s. --allow-%[2]s %s allows it.", scope.Quote(path), verb, word))
	d.Askable, d.IfExists = true, grant
	if strings.Contains(path+"/", "/.ssh/") {
		d.Text, d.Askable = scope.Quote(path)+" is kept out of the sandbox. --allow-ssh-agent lets commands use the keys without seeing them.", false
	}
	return d
}

// plausible reports whether a path that is absent here may well exist outside, which nothing inside can know.
func (q inquiry) plausible(path string) bool {
	if at := nearest(path); at != "/" && at != "/tmp" {
		// A folder that is only there to lead to a granted one.
		return slices.ContainsFunc(q.Read, func(granted string) bool { return sandbox.Within(granted, at) })
	}
	return sandbox.Within(path, "/home", "/root", "/Users", "/mnt", "/media", "/opt", "/srv", "/data", "/var", "/etc", "/run", "/sys", "/snap", "/nix")
}

// nearest is the path itself if it exists, or else the closest folder above it that does.
func nearest(path string) string {
	for path != filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil {
			break
		}
		path = filepath.Dir(path)
	}
	return path
}
