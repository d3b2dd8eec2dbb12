package appcontainer

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bulkhead/sandbox"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var ann = machine{Owner: `C:\Users\Ann\AppData\Local\bulkhead\cache\appcontainer`, Salt: "salt", Session: "abcdefghijkl",
	LocalAppData: `C:\Users\Ann\AppData\Local`, System: `C:\Windows\System32`}

const program = `C:\Users\Ann\bin\bulkhead-worker.exe`

func mount(access sandbox.Access, why sandbox.Purpose, path string) sandbox.Mount {
	return sandbox.Mount{Path: path, Access: access, Purpose: why}
}

func specOf(mounts ...sandbox.Mount) sandbox.Spec {
	return sandbox.Spec{Program: program, Grant: sandbox.Grant{Mounts: mounts}}
}

func (p plan) String() string {
	text := fmt.Sprintf("profile   %s\nprogram   %s\nline      %s\nfolder    %s\nchildren  %t\nlimits    %+v\n", p.Profile, p.Program, p.Line, p.Dir, p.Children, p.Limits)
	text += "\nenvironment\n  " + strings.Join(p.Env, "\n  ") + "\n\ncapabilities\n  " + strings.Join(p.Capabilities, "\n  ") + "\n\nentries, as for folders\n"
	for _, r := range p.View.Rules {
		key := ann.sharedKey(r)
		if r.Cut {
			key = p.View.Key
		}
		text += fmt.Sprintf("  %s%s\n    %s\n", r.Path, map[bool]string{true: " (optional)"}[r.Optional], list{protected: r.Cut, own: entriesFor(key, r.Rights, true)})
	}
	return text
}

func TestPlansAreAsRecorded(t *testing.T) {
	const work, home = `C:\Users\Ann\work`, `C:\Users\Ann\AppData\Local\bulkhead\cache\0123\home`
	for name, spec := range map[string]sandbox.Spec{
		"agent": {Program: `C:\Program Files\Bulkhead\bulkhead-agent.exe`, Args: []string{"agent"}},
		"read": {Program: program, Args: []string{"read"}, Grant: sandbox.Grant{Dir: work, Mounts: []sandbox.Mount{
			mount(sandbox.ReadOnly, sandbox.ForWorkspace, work),
			mount(sandbox.Hidden, sandbox.ForSecret, work+`\.env`),
			mount(sandbox.Hidden, sandbox.ForGit, work+`\.git`),
			mount(sandbox.ReadOnly, sandbox.ForGit, work+`\.git\info`),
		}}},
		"shell": {Program: program, Args: []string{"shell"}, Grant: sandbox.Grant{Dir: work, Exec: true, Egress: true,
			Limits: sandbox.Limits{Processes: 8192, MemoryMiB: 4096},
			Env:    []string{`Path=C:\old`, `PATH=C:\Windows\System32`, `LOCALAPPDATA=` + home + `\AppData\Local`, `Temp=C:\private`},
			Mounts: []sandbox.Mount{
				mount(sandbox.ReadOnly, sandbox.ForSystem, `C:\Program Files`),
				mount(sandbox.Hidden, sandbox.ForOwn, `C:\Program Files\Bulkhead\bulkhead.exe`),
				mount(sandbox.ReadWrite, sandbox.ForPrivate, home),
				mount(sandbox.ReadOnly, sandbox.ForToolchain, `C:\Users\Ann\.cargo\bin`),
				mount(sandbox.ReadWrite, sandbox.ForWorkspace, work),
				mount(sandbox.Hidden, sandbox.ForSecret, work+`\.env`),
				mount(sandbox.ReadOnly, sandbox.ForGit, work+`\.git`),
				mount(sandbox.ReadWrite, sandbox.ForPin, work+`\vendor`),
				mount(sandbox.ReadOnly, sandbox.ForGit, work+`\vendor\.git`),
				mount(sandbox.ReadOnly, sandbox.ForToolchain, `\\server\tools\bin`),
			}}},
		"awkward": {Program: `\\?\d:\Ann's (work) & é\bin\bulkhead-worker.exe`, Args: []string{"", "a b", `say "hi"`, `C:\a b\`, `\\"`, "%PATH%&"},
			Grant: sandbox.Grant{Dir: `d:/Ann's (work) & é/`, Mounts: []sandbox.Mount{
				mount(sandbox.Hidden, sandbox.ForSecret, `D:\ANN'S (WORK) & É\a;b\.env`),
				mount(sandbox.ReadWrite, sandbox.ForWorkspace, `\\?\D:\Ann's (work) & é`),
				mount(sandbox.ReadOnly, sandbox.ForGit, `d:\ann's (work) & é\.GIT`),
				mount(sandbox.ReadWrite, sandbox.ForUser, `D:\Ann's (work) & é\.git`),
				mount(sandbox.Hidden, sandbox.ForOwn, `D:\Ann's (work) & é\bin\bulkhead-worker.exe`),
				mount(sandbox.ReadOnly, sandbox.ForUser, `D:\Ann's (work) & é 2`),
			}}},
	} {
		p, err := planFor(ann, spec)
		if err != nil {
			t.Fatal(name, err)
		}
		golden(t, name+".golden", p.String())
		// The limits that CreateAppContainerProfile documents, with room for a slot's number.
		if !regexp.MustCompile(`^[-_. A-Za-z0-9]{1,58}$`).MatchString(p.Profile) {
			t.Errorf("%s is no profile's name", p.Profile)
		}
		// Windows' own capabilities, the network's among them, are S-1-15-3-1 to 12, or derived from a name.
		if slices.ContainsFunc(p.Capabilities, func(sid string) bool { return !strings.HasPrefix(sid, ann.prefix()) || strings.Count(sid, "-") != 12 }) {
			t.Errorf("%s has a capability that is no key: %q", name, p.Capabilities)
		}
	}
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	file := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(file); strings.ReplaceAll(string(want), "\r\n", "\n") != got {
		t.Errorf("%s differs (%v):\n%s", file, err, got)
	}
}

func TestAGrantThatCannotBeKeptIsRefused(t *testing.T) {
	work := mount(sandbox.ReadWrite, sandbox.ForWorkspace, `C:\work`)
	if _, err := planFor(ann, specOf(work, mount(sandbox.Hidden, sandbox.ForSecret, `C:\work\.env`))); err != nil {
		t.Fatal(err)
	}
	for want, specs := range map[string][]sandbox.Spec{
		"network share":    {specOf(mount(sandbox.ReadWrite, sandbox.ForWorkspace, `\\server\share\work`)), specOf(mount(sandbox.ReadOnly, sandbox.ForUser, `\\?\UNC\server\share`)), {Program: `\\server\share\w.exe`}},
		"a dot or a space": {specOf(work, mount(sandbox.Hidden, sandbox.ForSecret, `C:\work\.env.`)), specOf(mount(sandbox.ReadOnly, sandbox.ForUser, `\\?\C:\a `))},
		"stream":           {specOf(work, mount(sandbox.Hidden, sandbox.ForSecret, `C:\work\a:b`))},
		"device":           {specOf(mount(sandbox.ReadWrite, sandbox.ForUser, `C:\work\NUL.txt`)), specOf(mount(sandbox.ReadOnly, sandbox.ForUser, `\\.\PhysicalDrive0`))},
		"character":        {specOf(mount(sandbox.ReadOnly, sandbox.ForUser, `C:\a"b`)), {Program: `C:\a" b.exe`}},
		"current folder":   {specOf(mount(sandbox.ReadOnly, sandbox.ForUser, `C:work`))},
		"absolute":         {specOf(mount(sandbox.ReadOnly, sandbox.ForUser, `/work`)), {Program: program, Grant: sandbox.Grant{Dir: "work"}}},
		"no mounts": {specOf(sandbox.Mount{Path: `C:\a`, Source: `C:\b`, Access: sandbox.ReadOnly}),
			specOf(sandbox.Mount{Path: `C:\a`, Upper: `C:\b`, Access: sandbox.ReadWrite}), specOf(sandbox.Mount{Path: `C:\a`, Access: "all"})},
		"NUL":    {{Program: program, Args: []string{"a\x00b"}}, {Program: program, Grant: sandbox.Grant{Env: []string{"A=\x00B=c"}}}},
		"longer": {{Program: program, Args: []string{strings.Repeat("a", 1<<15)}}},
	} {
		for _, spec := range specs {
			if _, err := planFor(ann, spec); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.200v: got %v; want an error with %q", spec, err, want)
			}
		}
	}
}

func TestEachGrantHasItsOwnProfile(t *testing.T) {
	names := map[string]bool{}
	for _, grant := range []sandbox.Grant{{}, {Egress: true}, {Exec: true}, {Env: []string{"A=b"}}, specOf(mount(sandbox.ReadOnly, sandbox.ForUser, `C:\a`)).Grant, {}} {
		p, _ := planFor(ann, sandbox.Spec{Program: program, Grant: grant})
		names[p.Profile] = true
	}
	if len(names) != 5 {
		t.Errorf("five grants have the profiles %v", names)
	}
}

func TestTheDocsHaveEachGap(t *testing.T) {
	page, err := os.ReadFile("../../docs/windows.md")
	for _, gap := range isolation().Gaps {
		if !strings.Contains(strings.ReplaceAll(string(page), "`", ""), gap) {
			t.Errorf("docs/windows.md lacks %q (%v)", gap, err)
		}
	}
}
