// Package typescript builds the tests' clients, which are written in TypeScript on the protocols' own SDKs.
package typescript

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"bulkhead/cmd/internal/harness"
)

const project = `{"compilerOptions": {"strict": true, "noUncheckedIndexedAccess": true, "noUnusedLocals": true, "noEmitOnError": true,
	"skipLibCheck": true, "module": "nodenext", "target": "es2023", "lib": ["esnext", "dom"], "types": ["node"]}}`

var built struct {
	once sync.Once
	dir  string
	err  error
}

// Build checks and compiles the test package's testdata, once, and returns the folder of its JavaScript.
func Build(t testing.TB) string {
	t.Helper()
	harness.Need(t, "node")
	tsc := harness.Need(t, "tsc")
	modules := filepath.Join(cmp.Or(os.Getenv("BULKHEAD_CI_TOOLS"), "/opt/bulkhead-ci"), "clients", "node_modules")
	if _, err := os.Stat(modules); err != nil {
		harness.Missing(t, "the protocols' clients are not in %s, where .ci/run installs them", modules)
	}
	if built.once.Do(func() { built.err = build(tsc, modules) }); built.err != nil {
		t.Fatal(built.err)
	}
	return built.dir
}

func build(tsc, modules string) (err error) {
	if built.dir, err = os.MkdirTemp("", "bulkhead-clients-"); err != nil {
		return err
	}
	in := func(name string) string { return filepath.Join(built.dir, name) }
	if err := cmp.Or(os.CopyFS(built.dir, os.DirFS("testdata")), os.Symlink(modules, in("node_modules")), os.Chmod(built.dir, 0o755),
		os.WriteFile(in("tsconfig.json"), []byte(project), 0o644), os.WriteFile(in("package.json"), []byte(`{"type": "module"}`), 0o644)); err != nil {
		return err
	}
	if out, err := exec.Command(tsc, "--project", built.dir).CombinedOutput(); err != nil {
		return fmt.Errorf("tsc: %w\n%s", err, out)
	}
	return nil
}

// Remove is for harness.Main.
func Remove() {
	if built.dir != "" {
		_ = os.RemoveAll(built.dir)
	}
}
