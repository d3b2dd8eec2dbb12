package airgap

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"bulkhead/sandbox"
)

const (
	// maxText bounds a message or a path from the host, and maxName a word.
	maxText, maxName = 4 << 10, 128
	// maxListed bounds the lists that the user or the model is shown.
	maxListed = 64
	// maxPathWork bounds the lengths of all the host's paths and of their parents, which a grant may list.
	maxPathWork = 8 << 20
)

// plain cuts the host's text short, and takes out what a terminal would act on.
func plain(text string) string {
	if len(text) > maxText {
		text = strings.ToValidUTF8(text[:maxText-len("…")], "") + "…"
	}
	return strings.Map(func(r rune) rune {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return ' '
		}
		return r
	}, strings.ToValidUTF8(text, "?"))
}

// hostError is an error in the host's words.
type hostError struct {
	text        string
	unavailable error
}

func (e hostError) Error() string { return e.text }
func (e hostError) Unwrap() error { return e.unavailable }

// vet checks what a host says of itself, and drops what it has no say in. The
// host can still lie, but only about itself. The guard has bounded the whole.
func vet(f *sandbox.Facts, mode string) error {
	// Registries would become rules for the laptop's network. The rest is the laptop's, or the warden's to find.
	f.Build.Registries, f.Watch, f.Identity.Author = nil, sandbox.WatchFacts{}, ""
	f.Windows = sandbox.WindowsFacts{}                                // a host runs Linux
	if f.UserHome = path.Clean(f.UserHome); !path.IsAbs(f.UserHome) { // it is $HOME, as the login set it
		f.UserHome = ""
	}

	is := &f.Isolation
	switch chooses := mode == "auto" || mode == "on"; {
	case !slices.Contains([]sandbox.Strength{sandbox.Full, sandbox.Reduced, sandbox.None}, is.Strength):
		return fmt.Errorf("%.40q is not a strength", is.Strength)
	case !slices.Contains(sandbox.Modes()[2:], is.Backend), !chooses && is.Backend != mode,
		chooses && is.Backend == "off", (is.Backend == "off") != (is.Strength == sandbox.None), mode == "on" && is.Strength != sandbox.Full:
		return fmt.Errorf("it answered `--sandbox %s` with %.40q at strength %s", mode, is.Backend, is.Strength)
	case f.Workspace == "" || f.CacheDir == "" || f.Scratch == "":
		return errors.New("it names no workspace, cache or scratch folder")
	case f.OS != "linux":
		return fmt.Errorf("its system is %.40q", f.OS)
	}
	if err := vetWords(f); err != nil {
		return err
	}
	work := 0
	for _, p := range paths(f) {
		if p != "" && (len(p) > maxText || !path.IsAbs(p) || path.Clean(p) != p || strings.ContainsRune(p, 0)) {
			return fmt.Errorf("%.100q is not a clean, absolute path", p)
		}
		if work += len(p) * strings.Count(p, "/"); work > maxPathWork {
			return errors.New("it names too many paths")
		}
	}
	return nil
}

// vetWords checks the names in f, and makes its sentences plain.
func vetWords(f *sandbox.Facts) error {
	var names []string
	longest, isolations := max(len(f.Toolchains), len(f.Backends)), []*sandbox.Isolation{&f.Isolation}
	for i := range f.Backends {
		b := &f.Backends[i]
		if names, b.Problem, b.Fix = append(names, b.Name), plain(b.Problem), plain(b.Fix); b.Isolation != nil {
			isolations = append(isolations, b.Isolation)
		}
	}
	for _, is := range isolations {
		longest = max(longest, len(is.Layers), len(is.Gaps))
		names = append(append(names, is.Backend, string(is.Strength)), is.Layers...)
		is.Limits, is.Fix, is.Gaps = plain(is.Limits), plain(is.Fix), plainList(is.Gaps)
	}
	if f.Repos.Notes = plainList(f.Repos.Notes); longest > maxListed {
		return errors.New("one of its lists is too long")
	}
	for _, toolchain := range f.Toolchains {
		names = append(names, toolchain.Name)
	}
	for worker, named := range f.Apart.Named {
		names, named.Fault = append(names, worker), plain(named.Fault)
		f.Apart.Named[worker] = named
	}
	f.Image.Ref = plain(f.Image.Ref)
	if v := f.Verified; v != nil {
		names, v.Problem = append(names, v.Backend), plain(v.Problem)
		for i, c := range v.Checks {
			names, v.Checks[i].Name, v.Checks[i].Detail = append(names, string(c.Verdict)), plain(c.Name), plain(c.Detail)
		}
	}
	for _, repo := range f.Repos.List {
		names = append(names, repo.ID)
	}
	for _, m := range mounts(f) {
		names = append(names, string(m.Access), string(m.Purpose))
	}
	for _, name := range names {
		if len(name) > maxName || strings.Contains(name, "\n") || plain(name) != name {
			return fmt.Errorf("%.40q is not a name", name)
		}
	}
	return nil
}

func plainList(texts []string) (kept []string) {
	for _, text := range texts[:min(len(texts), maxListed)] {
		kept = append(kept, plain(text))
	}
	return kept
}

func mounts(f *sandbox.Facts) []sandbox.Mount {
	all := slices.Concat(f.Build.Layered.Mounts, f.Build.Plain.Mounts)
	for _, r := range f.Repos.List {
		all = append(all, r.Masks...)
	}
	return all
}

// paths lists every path in f.
func paths(f *sandbox.Facts) []string {
	all := slices.Concat([]string{f.Workspace, f.CacheDir, f.UserHome, f.Scratch, f.Home, f.Temp, f.Data, f.Store, f.Trees, f.Origin, f.Build.Root, f.Identity.Dir, f.Identity.KeyTemp},
		f.AllowRead, f.AllowWrite, f.Documents, f.Own, f.Frozen, f.Git, f.System, f.Developer, f.Path, f.Build.Paths, f.Build.Secrets,
		f.Repos.Guarded, f.Repos.Frozen, f.Repos.Needed, f.Identity.Keys, slices.Collect(maps.Values(f.Library)))
	for _, r := range f.Repos.List {
		all = append(all, r.Tree, r.Dir, r.Common, r.Pointer, r.Hooks, r.Info, r.Stubs, r.OwnStubs, r.Private, r.Shown, r.Side)
	}
	all = slices.Concat(all, []string{f.Apart.Dir}, f.Apart.Written, f.Apart.Downloads)
	links := slices.Clone(f.Links)
	for _, n := range f.Apart.Named {
		all, links = append(all, slices.Concat(n.Read, n.Write, n.Frozen, n.Installed, n.Secrets, n.Path)...), append(links, n.Links...)
	}
	for _, m := range mounts(f) {
		all = append(all, m.Path, m.Source, m.Upper)
	}
	for _, link := range links {
		all = append(all, link.Path)
	}
	for _, toolchain := range f.Toolchains {
		all = append(all, toolchain.Root)
	}
	return all
}
