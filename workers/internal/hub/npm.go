package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/catalog/hub"
	"bulkhead/workers/sdk/plain"
)

func npm(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return run(ctx, dir, "npm", slices.Concat([]string{"--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--fetch-retries=0", "--loglevel=error"}, args)...)
}

// registries asks npm for the user's own: the usual one, and that of the package's scope.
func registries(ctx context.Context, name string) (found []string, _ error) {
	out, err := npm(ctx, ".", "config", "list", "--json")
	if err != nil {
		return nil, err
	}
	settings, err := decode[map[string]json.RawMessage](out)
	scope, _, _ := strings.Cut(name, "/")
	for _, key := range []string{"registry", scope + ":registry"} {
		var address string
		if json.Unmarshal(settings[key], &address) == nil {
			found = append(found, address)
		}
	}
	return found, err
}

// install runs no script of any package. npm checks each archive against the hash that its lock file then keeps.
func install(ctx context.Context, p hub.Package) (*hub.Installed, error) {
	if err := cmp.Or(checkPackage(p), os.Mkdir(hub.Out, 0o755), os.WriteFile(filepath.Join(hub.Out, "package.json"), []byte(`{"private":true}`), 0o644)); err != nil {
		return nil, err
	}
	which := []string{"--", p.Name + "@" + p.Version}
	if scope, _, scoped := strings.Cut(p.Name, "/"); p.Registry != "" {
		if which = slices.Insert(which, 0, "--registry="+p.Registry); scoped {
			which = slices.Insert(which, 0, "--"+scope+":registry="+p.Registry)
		}
	}
	if _, err := npm(ctx, hub.Out, slices.Concat([]string{"install", "--save", "--save-exact", "--package-lock", "--lockfile-version=3", "--install-strategy=hoisted"}, which)...); err != nil {
		return nil, err
	}
	lock, err := plain.ReadFile(filepath.Join(hub.Out, "package-lock.json"), hub.MaxDocument)
	if err != nil {
		return nil, fmt.Errorf("npm's package-lock.json: %w", err)
	}
	installed, err := parseLock(lock, p)
	if err == nil && p.SHA256 != "" {
		err = checkArchive(ctx, which, p.SHA256, installed.Integrity)
	}
	return installed, err
}

func parseLock(content []byte, p hub.Package) (*hub.Installed, error) {
	type locked struct {
		Version, Integrity         string
		InBundle, HasInstallScript bool
		Bin                        map[string]string
	}
	lock, err := decode[struct{ Packages map[string]locked }](content)
	if err != nil {
		return nil, err
	}
	delete(lock.Packages, "")
	place := "node_modules/" + p.Name
	own := lock.Packages[place]
	if version, _, _ := strings.Cut(p.Version, "+"); own.Version != version && own.Version != p.Version {
		return nil, fmt.Errorf("npm installed version %.40q in place of %s", own.Version, p.Version)
	}
	out := &hub.Installed{Integrity: own.Integrity, Packages: len(lock.Packages)}
	for _, at := range slices.Sorted(maps.Keys(lock.Packages)) {
		one, name := lock.Packages[at], strings.TrimPrefix(at, "node_modules/")
		if one.Integrity == "" && (!one.InBundle || at == place) {
			return nil, fmt.Errorf("%.200q has no integrity hash, so it cannot be pinned", name)
		} else if one.HasInstallScript {
			out.Unbuilt = append(out.Unbuilt, name)
		}
	}
	// This is the one that npx would run.
	script := own.Bin[path.Base(p.Name)]
	if all := slices.Compact(slices.Sorted(maps.Values(own.Bin))); len(all) == 1 {
		script = all[0]
	}
	if out.Script = path.Join(place, script); !strings.HasPrefix(out.Script, place+"/") {
		return nil, errors.New("the package has no program, or has several and none with its own name")
	}
	return out, nil
}

// checkArchive shows that the archive which npm installed is the one whose SHA-256 the registry's entry gives.
func checkArchive(ctx context.Context, which []string, want, integrity string) error {
	dir, err := os.MkdirTemp("", "archive")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if _, err := npm(ctx, dir, slices.Concat([]string{"pack"}, which)...); err != nil {
		return err
	}
	made, err := os.ReadDir(dir)
	if len(made) != 1 {
		return cmp.Or(err, errors.New("npm did not give the package's archive"))
	}
	archive, err := os.Open(filepath.Join(dir, made[0].Name()))
	if err != nil {
		return err
	}
	defer archive.Close()
	short, long := sha256.New(), sha512.New()
	if _, err := io.Copy(io.MultiWriter(short, long), archive); err != nil {
		return err
	} else if got := fmt.Sprintf("%x", short.Sum(nil)); got != want {
		return fmt.Errorf("its archive has the SHA-256 %s, and the MCP registry says %s", got, want)
	} else if !slices.Contains(strings.Fields(integrity), "sha512-"+base64.StdEncoding.EncodeToString(long.Sum(nil))) {
		return errors.New("the archive that was checked is not known to be the one that was installed")
	}
	return nil
}
