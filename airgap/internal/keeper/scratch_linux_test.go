package keeper

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func holds(t *testing.T, dir string, want ...string) {
	t.Helper()
	got, _ := filepath.Glob(dir + "/*")
	for i := range got {
		got[i] = filepath.Base(got[i])
	}
	if !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestTheLastKeeperOfASessionRemovesItsScratchFolder(t *testing.T) {
	dir := t.TempDir()
	first, second := &scratch{list: dir + "/a.scratch"}, &scratch{list: dir + "/b.scratch"}
	check(t, first.hold(dir+"/session"))
	check(t, second.hold(dir+"/session"))
	first.release()
	holds(t, dir, "b.scratch", "session")
	second.release()
	holds(t, dir)
}

func TestAKilledKeepersFoldersGoUnlessAnotherHoldsThem(t *testing.T) {
	dir := t.TempDir()
	socket := dir + "/a" + socketSuffix
	check(t, os.WriteFile(socket, nil, 0o600))
	killed, next := &scratch{list: scratchList(socket)}, &scratch{list: dir + "/b.scratch"}
	check(t, killed.hold(dir+"/own"))
	check(t, killed.hold(dir+"/shared"))
	check(t, next.hold(dir+"/shared"))
	defer next.release()
	for _, held := range killed.held {
		check(t, held.Close())
	}
	bury(socket)
	holds(t, dir, "b.scratch", "shared")
}

func TestAListThatWasCutShortRemovesNothingMore(t *testing.T) {
	dir := folder(t, "whole", "parent/session")
	check(t, os.WriteFile(dir+"/a.scratch", []byte(dir+"/whole\x00"+dir+"/parent"), 0o600))
	bury(dir + "/a" + socketSuffix)
	holds(t, dir, "parent")
}
