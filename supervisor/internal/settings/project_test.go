package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
)

type fataler interface{ Fatal(...any) }

func with(t fataler, stack *Stack, content []byte) (Settings, string) {
	s, _, warnings, err := stack.WithProject(content)
	if err != nil {
		t.Fatal(err)
	}
	return s, strings.Join(warnings, "\n")
}

func accept(t fataler, stack *Stack, content []byte) {
	_, info, _, _ := stack.WithProject(content)
	if err := stack.Trust(content, info.Hash); err != nil {
		t.Fatal(err)
	}
}

func TestNoProjectFileWritesNothing(t *testing.T) {
	s, warnings := with(t, must(load(t, "", api.Flags{})), nil)
	if _, err := os.Stat(s.Dirs.State); !os.IsNotExist(err) || warnings != "" {
		t.Fatal(err, warnings)
	}
}

func TestWideningWaitsForTrustOfThatContent(t *testing.T) {
	stack := must(load(t, "", api.Flags{}))
	content := []byte("profile='write'\nallow_write=['out']\nmax_turns=9")
	s, warnings := with(t, stack, content)
	if s.Profile != policy.ProfileAsk || s.AllowWrite != nil || s.MaxTurns != 9 || !strings.Contains(warnings, "`bulkhead trust`") {
		t.Fatalf("untrusted: %+v %s", s, warnings)
	}
	if stack.Trust(content, "another") == nil {
		t.Fatal("content was trusted that was not shown")
	}
	accept(t, stack, content)
	s, warnings = with(t, stack, content)
	if s.Profile != policy.ProfileWrite || !slices.Equal(s.AllowWrite, []string{filepath.Join(s.Workspace, "out")}) || warnings != "" {
		t.Fatalf("trusted: %+v %s", s, warnings)
	}
	if s, _ = with(t, stack, append(content, '\n')); s.Profile != policy.ProfileAsk || s.AllowWrite != nil {
		t.Fatalf("changed: %+v", s)
	}
	elsewhere := must(loadWith(api.Flags{Workspace: t.TempDir()}, s.Environ))
	if s, _ = with(t, elsewhere, content); s.Profile != policy.ProfileAsk {
		t.Fatal("trust reached another workspace")
	}
}

func TestDroppingARestrictionWaitsForTrust(t *testing.T) {
	for _, after := range [][]byte{nil, {}, []byte("profile='ask'\nmax_cost=0")} {
		stack := must(load(t, "profile='write'", api.Flags{}))
		accept(t, stack, after)
		if s, warnings := with(t, stack, []byte("profile='minimal'\nmax_cost=2")); s.Profile != policy.ProfileMinimal || warnings != "" {
			t.Fatalf("tightening: %v %s", s.Profile, warnings)
		}
		if s, warnings := with(t, stack, after); s.Profile != policy.ProfileMinimal || s.MaxCost != 2 || !strings.Contains(warnings, "`bulkhead trust`") {
			t.Fatalf("%q: %+v %s", after, s, warnings)
		}
		accept(t, stack, after)
		if s, warnings := with(t, stack, after); s.Profile == policy.ProfileMinimal || s.MaxCost != 0 || warnings != "" {
			t.Fatalf("%q, trusted: %+v %s", after, s, warnings)
		}
	}
}

func TestFlagsOutrankAProject(t *testing.T) {
	if s, _ := with(t, must(load(t, "", api.Flags{Profile: "write"})), []byte("profile='minimal'")); s.Profile != policy.ProfileWrite {
		t.Fatal(s.Profile)
	}
}

func TestProjectNeverChoosesWhereAKeyGoes(t *testing.T) {
	stack := must(load(t, "", api.Flags{}, "ANTHROPIC_API_KEY=made-up-key"))
	content := append(must(os.ReadFile("../../../workers/config/testdata/config-v1.toml")), "[api_key]"...)
	accept(t, stack, content)
	s, warnings := with(t, stack, content)
	model, e, err := s.Model(t.Context(), "main")
	if err != nil || e.String() != "https://api.anthropic.com/v1/messages" || e.AuthHeader != "X-Api-Key" || len(e.Headers) > 0 ||
		!e.Route.Proxy.Empty() || e.Route.Pins != nil || model.Price != nil || s.Sandbox != "auto" || model.ID != "big-1" {
		t.Fatalf("got %v %+v %v", e, model, err)
	}
	for _, want := range []string{`:3: "sandbox" is ignored`, `"provider"`, `"base_url"`, `"key_env"`, `"key_command"`, `"region"`, `"ca_file"`, `"pins"`, `"api_key"`} {
		if !strings.Contains(warnings, want) {
			t.Errorf("%q lacks %q", warnings, want)
		}
	}
	content = []byte("allow_env=['ANTHROPIC_API_KEY']")
	_, info, _, _ := stack.WithProject(content)
	wantUsage(t, stack.Trust(content, info.Hash), "holds a key")
}

func TestUntrustedProjectsOnlyEverTighten(t *testing.T) {
	stack := must(load(t, "max_cost=3", api.Flags{}))
	rapid.Check(t, func(t *rapid.T) {
		os.Remove(stack.trustFile())
		before := stack.Settings()
		for range 3 {
			lines := []string{
				fmt.Sprintf("profile=%q", rapid.SampledFrom([]string{"minimal", "ask", "write"}).Draw(t, "profile")),
				fmt.Sprint("max_turns=", rapid.IntRange(1, 1000).Draw(t, "turns")), fmt.Sprint("max_cost=", rapid.IntRange(0, 5).Draw(t, "cost")),
				"allow_read=['~']", "allow_write=['~']", "allow_env=['A']", "allow_host=['a.test']", "sandbox='off'",
			}
			lines = slices.DeleteFunc(lines, func(string) bool { return rapid.Bool().Draw(t, "drop") })
			s, _ := with(t, stack, []byte(strings.Join(lines, "\n")))
			if s.Profile > before.Profile || s.MaxTurns > before.MaxTurns || s.MaxCost > before.MaxCost || s.MaxCost == 0 ||
				s.Sandbox != "auto" || len(slices.Concat(s.AllowRead, s.AllowWrite, s.AllowEnv, s.AllowHost)) > 0 {
				t.Fatalf("%q widened to %+v", lines, s)
			}
			before = s
		}
	})
}

func TestTrustFileFormat(t *testing.T) {
	stack := must(load(t, "", api.Flags{}))
	write(t, stack.trustFile(), string(must(os.ReadFile("testdata/trust-v1.json"))))
	if s, _ := with(t, stack, nil); s.Profile != policy.ProfileMinimal || s.MaxTurns != 7 || s.MaxCost != 1.5 {
		t.Fatalf("got %+v", s)
	}
	for _, bad := range []string{``, `{"version":2}`, `{"version":1,"held":{"sandbox":"off"}}`, `{"version":1,"held":{"profile":"?"}}`} {
		write(t, stack.trustFile(), bad)
		if _, _, _, err := stack.WithProject(nil); err == nil || !strings.Contains(err.Error(), stack.trustFile()) {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}
