package survey

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/windows"

	"bulkhead/sandbox"
	"bulkhead/sandbox/winpath"
)

// nativeQuery puts variables' names in capitals, since Windows ignores their case, and supplies HOME.
func nativeQuery(q sandbox.Query) sandbox.Query {
	capitals := func(entries []string) (all []string) {
		for _, entry := range entries {
			name, _, _ := strings.Cut(entry, "=")
			all = append(all, strings.ToUpper(name)+entry[len(name):])
		}
		return all
	}
	q.Environ, q.AllowEnv = capitals(q.Environ), capitals(q.AllowEnv)
	if !filepath.IsAbs(lookup(q.Environ, "HOME")) {
		q.Environ = append(q.Environ, "HOME="+lookup(q.Environ, "USERPROFILE"))
	}
	// Showing a cache would change the access list of every file in it.
	q.WarmCaches = false
	return q
}

// nativeSystem finds the folders that Windows opens to every program, and the variables that describe it.
func nativeSystem(f *sandbox.Facts, q sandbox.Query) {
	root, _ := windows.GetSystemWindowsDirectory() // an empty path is passed over
	for _, dir := range []string{root, lookup(q.Environ, "PROGRAMFILES"), lookup(q.Environ, "PROGRAMFILES(X86)")} {
		if real, ok := Trusted(*f, dir); ok && !slices.Contains(f.System, real) {
			f.System = append(f.System, real)
		}
	}
	system32 := filepath.Join(root, "System32")
	f.Path = append(slices.DeleteFunc(f.Path, func(dir string) bool { return !filepath.IsAbs(dir) }), system32, root)
	f.Windows.Env = []string{"SYSTEMROOT=" + root, "WINDIR=" + root, "SYSTEMDRIVE=" + filepath.VolumeName(root), "COMSPEC=" + filepath.Join(system32, "cmd.exe"),
		"PATHEXT=" + cmp.Or(lookup(q.Environ, "PATHEXT"), ".COM;.EXE;.BAT;.CMD"),
		"NODEFAULTCURRENTDIRECTORYINEXEPATH=1"} // or cmd.exe would take a git.cmd in the workspace for git
	for _, name := range []string{"OS", "USERNAME", "NUMBER_OF_PROCESSORS", "PROCESSOR_ARCHITECTURE", "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432"} {
		if value := lookup(q.Environ, name); value != "" {
			f.Windows.Env = append(f.Windows.Env, name+"="+value)
		}
	}
	// Windows finds no folder for applications' data under a home that lacks these.
	if home, err := os.OpenRoot(f.Home); err == nil {
		defer home.Close()
		_, _ = home.MkdirAll(`AppData\Local`, 0o700), home.MkdirAll(`AppData\Roaming`, 0o700) // a command may have put anything there
	}
}

// isLink holds for a junction too, which Go calls irregular.
func isLink(path string, info fs.FileInfo) bool {
	if info.Mode().Type() == fs.ModeIrregular {
		target, _ := os.Readlink(path)
		return filepath.IsAbs(target) && !strings.HasPrefix(target, `\\?\Volume{`) // a volume that is mounted here has no other name
	}
	return info.Mode()&fs.ModeSymlink != 0
}

// spelled returns the name that the disk has for a path with no link in it, so
// that paths can be compared: in its own letter case, not shortened, and on the real drive.
func spelled(path string) (string, error) {
	clean, err := winpath.Clean(path)
	if err != nil {
		return path, err
	}
	handle, err := winpath.Open(clean, 0)
	if err != nil {
		return clean, err
	}
	defer windows.CloseHandle(handle)
	if final, err := winpath.Final(handle); err == nil { // some drivers cannot tell
		return final, nil
	}
	return clean, nil
}

// nativePrograms shows each folder of PATH whole, since a program there has its libraries beside it.
func (s *finder) nativePrograms() bool {
	for _, name := range []string{"APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "TEMP"} {
		s.general = append(s.general, s.trusted(s.getenv(name)))
	}
	// The Store's programs cannot be started from another container.
	s.path = slices.DeleteFunc(s.path, func(dir string) bool { return strings.Contains(winpath.Fold(dir)+`\`, `\WINDOWSAPPS\`) })
	for _, dir := range s.path {
		if parent := filepath.Dir(dir); isGoRoot(parent) || isJDK(parent) || hasAny(parent, "pyvenv.cfg", "git-cmd.exe") {
			s.show(parent)
		}
		s.show(dir)
	}
	w := &s.facts.Windows
	if git := s.nativeProgram("git"); git != "" {
		if w.Git, w.GitHome = filepath.Dir(git), filepath.Dir(git); hasAny(prefixOf(git), "git-cmd.exe") {
			w.GitHome = prefixOf(git)
		}
	}
	s.shell()
	return true
}

// nativeProgram finds a program on the trusted part of PATH.
func (s *finder) nativeProgram(name string) string {
	for _, dir := range s.path {
		for _, ending := range []string{".exe", ".cmd", ".bat"} {
			if real := s.trusted(filepath.Join(dir, name+ending)); real != "" && s.shown(real) {
				return real
			}
		}
	}
	return ""
}

// shell takes the newest that is installed.
func (s *finder) shell() {
	w := &s.facts.Windows
	system32 := filepath.Join(lookup(w.Env, "SYSTEMROOT"), "System32")
	for _, shell := range []struct{ name, path string }{
		{"PowerShell 7", s.nativeProgram("pwsh")},
		{"PowerShell 7", filepath.Join(s.getenv("PROGRAMFILES"), `PowerShell\7\pwsh.exe`)},
		{"Windows PowerShell 5.1", filepath.Join(system32, `WindowsPowerShell\v1.0\powershell.exe`)},
		{"cmd.exe", filepath.Join(system32, "cmd.exe")},
	} {
		// Wine has a powershell.exe that does nothing, and lacks the modules beside it.
		if real := s.trusted(shell.path); strings.EqualFold(filepath.Ext(real), ".exe") &&
			(shell.name != "Windows PowerShell 5.1" || hasAny(filepath.Dir(real), "Modules")) {
			w.Shell, w.Env = shell.name, append(w.Env, sandbox.ShellVariable+"="+real)
			s.found(shell.name, filepath.Dir(real))
			return
		}
	}
}
