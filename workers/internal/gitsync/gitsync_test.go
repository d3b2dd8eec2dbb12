package gitsync

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/sandbox/stamp"
)

var id = strings.Repeat("ab", 20)

func FuzzIndex(f *testing.F) {
	for _, version := range []string{"3", "4"} {
		cmd := exec.Command("sh", "-ec", "git init -q; mkdir d; touch d/a d/ab n; git add d; git add -N n; git update-index --index-version "+version)
		cmd.Dir, cmd.Env = f.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
		if out, err := cmd.CombinedOutput(); err != nil {
			f.Fatalf("%v: %s", err, out)
		}
		x, _ := readIndex(filepath.Join(cmd.Dir, ".git", "index"))
		if list, err := x.entries(40, nil); err != nil || len(list) != 3 || list[1].path != "d/ab" || !list[2].Intent {
			f.Fatalf("version %s: %v, %v", version, list, err)
		}
		f.Add(x.Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		list, _ := restagedBetween(indexFile{}, indexFile{Data: data}, 40)
		if len(list) > len(data)/62 {
			t.Errorf("%d entries in %d bytes", len(list), len(data))
		}
	})
}

func FuzzState(f *testing.F) {
	repo := folder{width: 40}
	for _, c := range []struct {
		file, text string
		crosses    bool
	}{
		{"git-rebase-todo", "pick " + id + " exec\n# exec\n", true}, {"git-rebase-todo", "noop\n\tx touch m\n", false},
		{"strategy", "ort\n", true}, {"strategy", "mine\n", false}, {"head-name", "refs/heads/../../config", false},
		{"opts", "[options]\n\tsignoff = true\n", true}, {"opts", "[options] strategy = mine\n", false}, {"../config", "", false}, {"other", "", false},
	} {
		value := packFolder(map[string]string{c.file: c.text})
		if f.Add(value); (repo.checkState("rebase-merge", value) == nil) != c.crosses {
			f.Errorf("%+v", c)
		}
	}
	f.Fuzz(func(t *testing.T, value string) {
		files, _ := unpackFolder(value)
		if repo.checkState("sequencer", value) == nil && strings.Contains("\n"+files["todo"], "\nexec ") {
			t.Errorf("%q crosses", value)
		}
	})
}

func TestTheApplierRefusesWhatGitWouldNotOffer(t *testing.T) {
	file := entry{Stages: [4]slot{{modeGitlink, id[:20]}}}
	check := func(o offer) error {
		return (&applying{applier: &applier{}, users: &users{folder: folder{width: 40}}, offer: o}).check(t.Context())
	}
	if err := check(offer{Index: []restaged{{Path: "a", New: file}}, Head: change{New: "ref: refs/heads/a"}}); err != nil {
		t.Fatal(err)
	}
	for _, o := range []offer{
		{Head: change{New: "junk"}}, {Head: change{New: "ref: refs/heads/../../config"}},
		{Refs: []change{{Name: "refs/replace/" + id, New: id}}}, {Refs: []change{{Name: "config", Old: id}}},
		{Index: []restaged{{Path: "a/.GIT/config", New: file}}}, {Index: []restaged{{Path: "../a", New: file}}},
		{Index: []restaged{{Path: "a", New: entry{Stages: [4]slot{{0o40000, id[:20]}}}}}}, {Add: []stashed{{ID: "--help"}}},
	} {
		if check(o) == nil {
			t.Errorf("%+v was taken", o)
		}
	}
}

func TestStoredSamplesOpen(t *testing.T) {
	p := &private{folder: folder{dir: "testdata"}}
	if b := p.loadBase(); b.Values.Refs["refs/heads/main"] != id || b.Values.Stash[0].Message != "WIP" {
		t.Errorf("got %+v", b)
	}
	if !stamp.Load(p.own("seen")).Holds() {
		t.Error("the stamp of a missing file does not hold")
	}
}
