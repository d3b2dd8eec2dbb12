package survey

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bulkhead/policy"
	"bulkhead/sandbox"
)

// apartTools are the built-in tools with policy.Apart.
var apartTools = []string{"lsp", "lsp_rename", "debug", "browser"}

// apart makes the folders of the workers that run programs away from the shell.
func (s *finder) apart() {
	s.facts.Apart.Dir = filepath.Join(s.project, "apart")
	s.lendModules()
	rows := policy.Internal()
	for _, tool := range apartTools {
		row, _ := policy.Tool(tool)
		rows = append(rows, row)
	}
	for _, row := range rows {
		if !row.Extras.Has(policy.Apart) {
			continue
		} else if row.Effects.Has(policy.ReadFs) {
			_ = s.settle(row.Worker, s.build.Layered.Mounts) // the backend names a folder that it cannot open
		} else {
			_ = s.makeHome(row.Worker)
		}
	}
	s.extensions()
}

// lendModules lets the workers that have no network use the Go modules that the shell
// has fetched. They read them as from a proxy, so go.sum is checked, and share no cache with it.
func (s *finder) lendModules() {
	const downloads, slots = "cache/download", 4
	if !slices.ContainsFunc(s.facts.Toolchains, func(t sandbox.Toolchain) bool { return t.Name == "go" }) {
		return
	}
	inHome := filepath.Join("go/pkg/mod", downloads)
	if home, err := os.OpenRoot(s.facts.Home); err == nil {
		_ = home.MkdirAll(inHome, 0o700) // a backend passes over one that is missing
		home.Close()
	}
	apart, proxies := &s.facts.Apart, []string{filepath.Join(s.facts.Home, inHome)}
	apart.Downloads = slices.Clone(proxies)
	for _, m := range s.build.Layered.Mounts {
		if filepath.Base(m.Upper) != "go-modules" {
			continue
		}
		apart.Downloads = append(apart.Downloads, m.Upper)
		proxies = append(proxies, filepath.Join(m.Source, downloads), filepath.Join(m.Upper, "plain", downloads))
		for slot := range slots { // as package layout has them
			proxies = append(proxies, filepath.Join(m.Upper, strconv.Itoa(slot), "upper", downloads))
		}
	}
	list := ""
	for _, dir := range proxies {
		list += strings.ReplaceAll((&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}).String(), ",", "%2C") + "|"
	}
	apart.Env = []string{"GOPROXY=" + list + "off", "GONOPROXY=none"}
}

func (s *finder) makeHome(worker string) error {
	for _, dir := range []string{s.facts.Apart.Home(worker), s.facts.Apart.Temp(worker)} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return fmt.Errorf("cannot make its private folder: %w", err)
		}
	}
	return nil
}

// settle gives a worker a home with the toolchains' settings, and its own counterpart of each of caches.
func (s *finder) settle(worker string, caches []sandbox.Mount) error {
	if err := s.makeHome(worker); err != nil {
		return err
	}
	apart := s.facts.Apart
	mine := finder{project: apart.Of(worker, s.project)}
	mine.seed(apart.Home(worker), s.settings)
	for _, m := range caches {
		if dir := apart.Of(worker, m.Source); dir != m.Source && os.MkdirAll(dir, 0o700) == nil && filepath.Base(dir) == "cargo" {
			mine.seed(dir, map[string]string{"config.toml": s.settings[".cargo/config.toml"]})
		}
	}
	return nil
}
