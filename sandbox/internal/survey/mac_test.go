//go:build unix

package survey

import (
	"slices"
	"strings"
	"testing"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
)

func TestApplesToolsComeBeforeTheirStandIns(t *testing.T) {
	home, q := homeWith(t, `program CLT/usr/bin/git; mkdir -p CLT/SDKs/MacOSX.sdk
		X=Xcode-beta.app/Contents/Developer; program $X/usr/bin/git; program $X/Toolchains/XcodeDefault.xctoolchain/usr/bin/cc
		mkdir -p $X/Platforms/MacOSX.platform/Developer/SDKs/MacOSX.sdk Documents
		ln -s $X selected; cp -R CLT ../work/CLT; ln -s ../work/CLT planted`)
	xcode := home + "/Xcode-beta.app/Contents/Developer"
	for _, c := range []struct{ variable, selected, root, shown string }{
		{"", "selected", xcode, "/Xcode-beta.app"},
		{"", "absent", home + "/CLT", "/CLT"},
		{"", "planted", home + "/CLT", "/CLT"},
		{home + "/Xcode-beta.app/", "absent", xcode, "/Xcode-beta.app"},
		{home + "/Documents", "absent", home + "/CLT", "/CLT"},
	} {
		f := sandbox.Facts{Workspace: q.Workspace, Path: []string{"/opt/homebrew/bin", "/usr/bin"}}
		developerTools(&f, sandbox.Query{Environ: []string{"DEVELOPER_DIR=" + c.variable}}, []string{home + "/" + c.selected, home + "/CLT"})
		if !slices.Equal(f.System, []string{home + c.shown}) || f.Path[0] != "/opt/homebrew/bin" || f.Path[len(f.Path)-2] != c.root+"/usr/bin" ||
			lookup(f.Build.Env, "DEVELOPER_DIR") != c.root || !isDir(lookup(f.Build.Env, "SDKROOT")) {
			t.Errorf("%+v gave %q, %q and %q", c, f.System, f.Path, f.Build.Env)
		}
		// The workers that run only git have a PATH of their own.
		if path := lookup(grants.Derive(f, policy.Row{Effects: policy.ReadFs, Extras: policy.Programs}).Env, "PATH"); !strings.Contains(path, c.root+"/usr/bin:/usr/local/bin:/usr/bin") {
			t.Errorf("git is looked for in %s", path)
		}
	}
}

func TestHomebrewIsShownWithoutItsDataAndAMachOProgramIsKnown(t *testing.T) {
	home, q := homeWith(t, `program brew/Cellar/node/24/bin/node; mkdir -p brew/bin brew/lib brew/opt brew/Frameworks; ln -s ../Cellar/node/24/bin/node brew/bin
		file brew/var/postgresql/data; file brew/etc/my.cnf; file brew/etc/openssl@3/openssl.cnf plain
		file bin/thin '\317\372\355\376'; file bin/fat '\312\376\272\276'; file bin/notes; chmod +x bin/*
		file 'Library/Application Support/go/env' 'GOFLAGS=-mod=mod'`, "PATH=~/brew/bin:~/bin")
	f := facts(t, q)
	for _, name := range []string{"brew/bin/node", "brew/Cellar/node", "brew/opt", "brew/Frameworks", "brew/etc/openssl@3/openssl.cnf", "bin/thin", "bin/fat"} {
		if !sees(shellGrant(f, false), home+"/"+name) {
			t.Errorf("%s is not shown", name)
		}
	}
	noSecretShows(t, f, home)
	s := finder{facts: &sandbox.Facts{OS: "darwin"}, query: q, home: home}
	if got := readSmall(s.native("CONFIG", "go/env")); got != "GOFLAGS=-mod=mod" {
		t.Errorf("Go's settings are %q", got)
	}
}

func TestTheMacsSystemHoldsNoneOfTheUsersFolders(t *testing.T) {
	for _, path := range append([]string{"/usr/local/bin", "/Library/Keychains", "/etc/ssh", "/etc/master.passwd"}, macGeneral...) {
		if sandbox.Within(path, macSystem...) {
			t.Errorf("%s is shown", path)
		}
	}
}
