package sandbox

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"bulkhead/sandbox/terms"
)

// repoRest is a RepoView's Rest.
type repoRest struct {
	Git   []string
	Repos RepoFacts
}

// View splits f for the supervisor. FactsOf puts it together again.
func (f Facts) View() terms.View {
	v := terms.View{Repos: terms.RepoView{Found: len(f.Repos.List) > 0, Served: len(f.Served()) > 0}}
	if trade(&f, &v); f.Windows.Shell != "" {
		v.OS += ", with the shell " + f.Windows.Shell // for the model
	}
	v.Repos.Rest, _ = json.Marshal(repoRest{f.Git, f.Repos}) // facts always encode
	v.Toolchains, _ = json.Marshal(f.Toolchains)
	v.Backends, _ = json.Marshal(f.Backends)
	f.Git, f.Repos, f.Toolchains, f.Backends = nil, RepoFacts{}, nil, nil
	v.Rest, _ = json.Marshal(f)
	return v
}

// FactsOf returns the facts that v stands for. What the supervisor sees in v overrides
// the rest. Of the variables that the warden found, it takes only those in Unset.
func FactsOf(v terms.View) (f Facts, err error) {
	var rest repoRest
	err = errors.Join(json.Unmarshal(v.Rest, &f), json.Unmarshal(v.Repos.Rest, &rest),
		json.Unmarshal(v.Toolchains, &f.Toolchains), json.Unmarshal(v.Backends, &f.Backends))
	if err != nil {
		return Facts{}, err
	}
	f.Git, f.Repos = rest.Git, rest.Repos
	trade(&f, &v)
	f.OS, _, _ = strings.Cut(f.OS, ",")
	f.Watch = WatchFacts{Hidden: v.Hidden.Paths, IDs: v.Hidden.IDs, Shown: v.Hidden.Shown, Edition: v.Edition}
	for _, entry := range v.Hidden.Variables {
		if name, _, _ := strings.Cut(entry, "="); slices.Contains(f.Unset, name) {
			f.Watch.Env = append(f.Watch.Env, entry)
		}
	}
	return f, nil
}

// trade exchanges the fields that both have, so that each value is in one place.
func trade(f *Facts, v *terms.View) {
	swap(&f.Isolation, &v.Isolation)
	swap(&f.Workspace, &v.Workspace)
	swap(&f.OS, &v.OS)
	swap(&f.UserHome, &v.UserHome)
	swap(&f.Scratch, &v.Scratch)
	swap(&f.Trees, &v.Trees)
	swap(&f.Build.Root, &v.Root)
	swap(&f.Identity.Author, &v.Author)
	swap(&f.AllowRead, &v.AllowRead)
	swap(&f.AllowWrite, &v.AllowWrite)
	swap(&f.Gone, &v.Gone)
	swap(&f.Documents, &v.Documents)
	swap(&f.Build.Registries, &v.Registries)
	swap(&f.Can.OwnLoopback, &v.OwnLoopback)
	swap(&f.Can.Mounts, &v.Mounts)
	swap(&f.NoSettings, &v.NoSettings)
	swap(&f.Repos.Notes, &v.Repos.Notes)
	swap(&f.Repos.Stamps, &v.Repos.Stamps)
}

func swap[T any](a, b *T) { *a, *b = *b, *a }
