package airgap

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"bulkhead/sandbox"
)

func TestAHostCannotAnswerWithAWeakerSandbox(t *testing.T) {
	allowed := []string{
		"auto bwrap full", "auto bwrap reduced", "auto landlock full", "auto landlock reduced", "on bwrap full", "on landlock full",
		"bwrap bwrap full", "bwrap bwrap reduced", "off off none",
	}
	for _, mode := range []string{"auto", "on", "bwrap", "off"} {
		for _, backend := range []string{"bwrap", "landlock", "off", "auto", ""} {
			for _, strength := range []sandbox.Strength{sandbox.Full, sandbox.Reduced, sandbox.None, "mighty"} {
				f, name := honestFacts(), mode+" "+backend+" "+string(strength)
				f.Isolation = sandbox.Isolation{Backend: backend, Strength: strength}
				if err := vet(&f, mode); (err == nil) != slices.Contains(allowed, name) {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
	}
}

func TestAHostsAccountOfItselfIsBounded(t *testing.T) {
	over := func(wrong bool) int { return maxListed + pick(wrong, 1, 0) }
	for name, lie := range map[string]struct {
		tell func(f *sandbox.Facts, wrong bool)
		want string
	}{
		"no workspace": {func(f *sandbox.Facts, wrong bool) { f.Workspace = pick(wrong, "", "/") }, "names no workspace"},
		"a climb":      {func(f *sandbox.Facts, wrong bool) { f.Home = pick(wrong, "/a/../b", "/a/..b") }, "not a clean, absolute path"},
		"a NUL":        {func(f *sandbox.Facts, wrong bool) { f.Home = pick(wrong, "/a\x00", "/a") }, "not a clean"},
		"a long path":  {func(f *sandbox.Facts, wrong bool) { f.Home = "/" + strings.Repeat("a", maxText-pick(wrong, 0, 1)) }, "not a clean"},
		"deep paths": {func(f *sandbox.Facts, wrong bool) {
			f.Own = slices.Repeat([]string{strings.Repeat("/a", 2000)}, pick(wrong, 2, 1))
		}, "too many paths"},
		"a long name": {func(f *sandbox.Facts, wrong bool) {
			f.Isolation.Layers = []string{strings.Repeat("a", maxName+pick(wrong, 1, 0))}
		}, "is not a name"},
		"two lines":  {func(f *sandbox.Facts, wrong bool) { f.Isolation.Layers = []string{pick(wrong, "a\nb", "a b")} }, "is not a name"},
		"layers":     {func(f *sandbox.Facts, wrong bool) { f.Isolation.Layers = make([]string, over(wrong)) }, "too long"},
		"gaps":       {func(f *sandbox.Facts, wrong bool) { f.Isolation.Gaps = make([]string, over(wrong)) }, "too long"},
		"toolchains": {func(f *sandbox.Facts, wrong bool) { f.Toolchains = make([]sandbox.Toolchain, over(wrong)) }, "too long"},
		"backends":   {func(f *sandbox.Facts, wrong bool) { f.Backends = make([]sandbox.BackendStatus, over(wrong)) }, "too long"},
	} {
		t.Run(name, func(t *testing.T) {
			truth, lied := honestFacts(), honestFacts()
			lie.tell(&truth, false)
			lie.tell(&lied, true)
			check(t, vet(&truth, "auto"))
			wantError(t, vet(&lied, "auto"), lie.want)
		})
	}
}

func TestAHostHasNoSayInTheLaptopsFacts(t *testing.T) {
	m := newMock(t, onChoice(func(c *call) {
		f := c.facts
		f.Build.Registries, f.Identity.Author, f.Watch.Shown = []string{"https://host.test"}, "[user]", []string{"/srv/app/.env"}
		f.UserHome = "/home/dev/"
	}))
	want := honestFacts()
	want.UserHome = "/home/dev"
	if got, err := m.Probe(bounded(t), sandbox.Query{}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// eachString visits every string under v, first giving each list one item and each pointer a value.
func eachString(v reflect.Value, name string, visit func(name string, field reflect.Value)) {
	switch v.Kind() {
	case reflect.String:
		visit(name[1:], v)
	case reflect.Struct:
		for field, value := range v.Fields() {
			eachString(value, name+"."+field.Name, visit)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		eachString(v.Index(0), name, visit)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		eachString(v.Elem(), name, visit)
	}
}

// A new field of Facts fails here until vet knows of it, or it is known to need no vetting.
func TestEveryFactIsVettedOrOnlyGoesBackToTheHost(t *testing.T) {
	want := []string{"Gone", "Links.Target", "Env", "AllowEnv", "Unset", "Image.Env", "Build.Env", "Build.Layered.Env", "Build.Plain.Env",
		"Repos.List.Prefix", "Identity.Env", "Identity.KeyEnv", "Apart.Env"}
	var names, unvetted []string
	eachString(reflect.ValueOf(&sandbox.Facts{}).Elem(), "", func(name string, _ reflect.Value) { names = append(names, name) })
	for _, name := range append(names, "the control") {
		f := honestFacts()
		eachString(reflect.ValueOf(&f).Elem(), "", func(at string, field reflect.Value) {
			if at == name {
				field.SetString("\x1b[2J")
			}
		})
		err := vet(&f, "auto")
		if text, _ := json.Marshal(f); err == nil && strings.Contains(string(text), `\u001b`) {
			unvetted = append(unvetted, name)
		} else if name == "the control" {
			check(t, err)
		}
	}
	if !slices.Equal(unvetted, want) {
		t.Errorf("these pass as they are: %q\nwant %q", unvetted, want)
	}
}

func TestAnExtensionsFactsAreVetted(t *testing.T) {
	var names, unvetted []string
	eachString(reflect.ValueOf(&sandbox.NamedFacts{}).Elem(), "", func(name string, _ reflect.Value) { names = append(names, name) })
	for _, name := range names {
		f, named := honestFacts(), sandbox.NamedFacts{}
		eachString(reflect.ValueOf(&named).Elem(), "", func(at string, field reflect.Value) {
			if at == name {
				field.SetString("\x1b[2J")
			}
		})
		f.Apart.Named = map[string]sandbox.NamedFacts{"mcp__files": named}
		err := vet(&f, "auto")
		if text, _ := json.Marshal(f); err == nil && strings.Contains(string(text), `\u001b`) {
			unvetted = append(unvetted, name)
		}
	}
	if !slices.Equal(unvetted, []string{"Links.Target"}) {
		t.Errorf("these pass as they are: %q", unvetted)
	}
}

// A new field of Query fails here until it is known whether a host may hear it.
func TestAHostHearsOnlyWhatItNeeds(t *testing.T) {
	needed := []string{"AllowRead", "AllowWrite", "SavedRead", "SavedWrite", "Git", "AllowEnv", "Session", "Hide", "Documents", "Named", "lent"}
	markers := []string{"lent", "kept", "prefixed", "worker", "ssh_config", "ssh's"}
	var q sandbox.Query
	eachString(reflect.ValueOf(&q).Elem(), "", func(name string, field reflect.Value) {
		field.SetString("(" + name + ")")
		markers = append(markers, name)
	})
	q.Named, markers = []byte(`{"(Named)": {}, "(stays)": {"Here": true, "Read": ["(its path)"]}}`), append(markers, "Named", "stays", "its path")
	q.Environ = append(q.Environ, "(AllowEnv)=(lent)", "HOME=(kept)", "(AllowEnv)_TOO=(prefixed)")
	for _, verbatim := range []bool{false, true} {
		m := newMock(t, func(*call) {})
		m.Verbatim, m.Worker, m.Remote.SSHConfig, m.Environ = verbatim, "(worker)", "(ssh_config)", []string{"A=(ssh's)"}
		_, probed := m.Probe(bounded(t), q)
		_, started := m.Start(bounded(t), sandbox.Spec{Program: m.Worker})
		check(t, errors.Join(probed, started))
		_, heard := m.record()
		for _, marker := range markers {
			// The control is a query that is sent whole.
			want := slices.Contains(needed, marker) || verbatim && !slices.Contains([]string{"worker", "ssh_config", "ssh's"}, marker)
			if got := strings.Contains(heard, "("+marker+")"); got != want {
				t.Errorf("with Verbatim %v, the host heard %s: %v", verbatim, marker, got)
			}
		}
	}
}

func FuzzVet(f *testing.F) {
	f.Add([]byte(`{"Backends":[{"name":"off","fix":"\u001b","isolation":{"gaps":["\r"]}}]}`))
	f.Add([]byte(`{"UserHome":"/a/","Repos":{"List":[{"ID":"a","Masks":[{"path":"/b"}]}]}}`))
	f.Add([]byte(`{"Isolation":{"backend":"off","strength":"none"}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		facts := honestFacts()
		if json.Unmarshal(text, &facts) != nil {
			return
		}
		if err := vet(&facts, "auto"); err != nil {
			wantError(t, err, "")
			return
		}
		once, _ := json.Marshal(facts)
		check(t, vet(&facts, "auto"))
		if twice, _ := json.Marshal(facts); string(once) != string(twice) || !slices.Contains(sandbox.Modes(), facts.Isolation.Backend) {
			t.Errorf("%s\nbecame %s", once, twice)
		}
	})
}

func FuzzPlain(f *testing.F) {
	f.Add(nasty[:2*maxText])
	f.Add("\xff\u009b" + strings.Repeat("é", maxText))
	f.Fuzz(func(t *testing.T, text string) {
		got := plain(text)
		if len(got) > maxText || !utf8.ValidString(got) || strings.ContainsAny(got, "\x00\a\b\r\x1b\x7f\u009b\u202e\u2066") || plain(got) != got {
			t.Errorf("%q gave %q", text, got)
		}
	})
}
