package survey

import (
	"os"
	"path/filepath"
	"strings"

	"bulkhead/sandbox"
)

// projectRoot returns the repository above the workspace, or failing that the
// nearest monorepo. It is only offered: the user decides whether to start there.
func (s *finder) projectRoot() string {
	var monorepo string
	for dir := s.facts.Workspace; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		below := dir != s.facts.Workspace
		info, err := os.Stat(dir)
		switch {
		// A home kept in git is no project, and anyone can leave a .git in /tmp.
		case sandbox.Within(s.home, dir), below && err == nil && info.Mode()&os.ModeSticky != 0:
			return monorepo
		case hasAny(dir, ".git", ".hg", ".jj"):
			if below {
				return dir
			}
			return ""
		case below && monorepo == "" && isMonorepo(dir):
			monorepo = dir
		}
	}
	return monorepo
}

func isMonorepo(dir string) bool {
	says := func(name, words string) bool { return strings.Contains(readSmall(filepath.Join(dir, name)), words) }
	return hasAny(dir, "go.work", "pnpm-workspace.yaml", "settings.gradle", "settings.gradle.kts", "MODULE.bazel") ||
		says("Cargo.toml", "[workspace") || says("package.json", `"workspaces"`) ||
		says("pyproject.toml", "[tool.uv.workspace]") || says("pom.xml", "<modules>")
}
