package config

import (
	"strings"
	"testing"

	"bulkhead/workers/sdk/wire"
)

func TestWorkersPathsAreLeftToARemoteHost(t *testing.T) {
	in := wire.SettingsText{Home: "/home/me", Base: "/here", Flags: []byte(`{"allow_read":["~/sdk","../lib"],"ssh_config":"~/work"}`)}
	for remote, want := range map[bool]string{false: `["/home/me/sdk","/lib"]`, true: `["~/sdk","../lib"]`} {
		in.Remote = remote
		flags := must(Read(in)).Flags
		if got := string(flags["allow_read"].Value); got != want || string(flags["ssh_config"].Value) != `"/home/me/work"` {
			t.Errorf("remote %v: allow_read is %s and ssh_config %s", remote, got, flags["ssh_config"].Value)
		}
	}
	for content, want := range map[string]string{`allow_read = ["lib"]`: "must be an absolute path", `remote_grace_seconds = 604801`: "at most a week"} {
		if _, err := Read(wire.SettingsText{Content: []byte(content), Remote: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", content, err)
		}
	}
}

func TestTooLongAGraceNamesTheFlagThatExists(t *testing.T) {
	_, err := Read(wire.SettingsText{Flags: []byte(`{"remote_grace_seconds":604801}`), Remote: true})
	if err == nil || !strings.Contains(err.Error(), "--remote-grace") || strings.Contains(err.Error(), "--remote-grace-") {
		t.Errorf("got %v", err)
	}
}
