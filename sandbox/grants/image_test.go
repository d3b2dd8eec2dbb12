//go:build unix

package grants_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
)

func TestAnImageServesOnlyTheProjectsPrograms(t *testing.T) {
	facts := example()
	facts.Path = append(facts.Path, facts.Home+"/go/bin")
	imaged := facts
	imaged.Image = sandbox.ImageFacts{Ref: "toolbox", Env: []string{"PATH=/opt/tools:relative::/bin", "HOME=/root", "GOPATH=/go", "FLAVOUR=first", "DATABASE=theirs", "broken"}}
	debug, _ := policy.Tool("debug")
	for _, row := range []policy.Row{policy.Shell(), policy.LanguageServers(), debug} {
		grant := grants.Derive(imaged, row)
		for _, m := range grant.Mounts {
			if m.Purpose == sandbox.ForSystem || m.Purpose == sandbox.ForToolchain || m.Upper != "" {
				t.Errorf("%s has the host's %s", row.Worker, m.Path)
			}
		}
		if len(grant.Links) > 0 || !slices.Contains(grant.Env, "FLAVOUR=first") {
			t.Errorf("%s has %v and %q", row.Worker, grant.Links, grant.Env)
		}
	}
	got := slices.DeleteFunc(grants.Derive(imaged, policy.Shell()).Env, func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	want := []string{"DATABASE=test", "FLAVOUR=first", "HOME=" + facts.Home, "LANG=C.UTF-8", "PAGER=cat",
		"PATH=/opt/tools:/bin:" + facts.Home + "/go/bin", "TERM=dumb", "TMPDIR=/tmp"}
	if !slices.Equal(got, want) {
		t.Errorf("the shell has %q, not %q", got, want)
	}
	browser, _ := policy.Tool("browser")
	server := policy.Row{Worker: "mcp__files", Effects: policy.ReadFs | policy.Exec, Extras: policy.Apart | policy.Named}
	for _, row := range []policy.Row{policy.Agent(), policy.Checkpoints(), policy.Applier(), policy.Warden(), browser, server} {
		if !reflect.DeepEqual(grants.Derive(imaged, row), grants.Derive(facts, row)) {
			t.Errorf("an image changes the grant of %s", row.Worker)
		}
	}
}
