package checkpoint

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
)

// runner is something that runs or obeys files without being asked to, outside the sandbox.
type runner struct {
	who string
	// files and folders are names in lower case, at any depth. A file's may end in a star.
	files, folders []string
}

func runners() []runner {
	return []runner{
		{"a git repository: your git runs what its config and hooks name", []string{".git"}, nil},
		{"your git acts on it", []string{".gitmodules", ".gitattributes", ".lfsconfig"}, nil},
		{"runs when you enter the folder", []string{".envrc*", ".autoenv*", "mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml", "devbox.json", ".rvmrc"}, nil},
		{"your editor can run it", []string{".exrc", ".vimrc", ".lvimrc", ".nvimrc", ".nvim.lua", ".lazy.lua", ".dir-locals*", ".devcontainer.json", ".gitpod.yml"},
			[]string{".vscode", ".idea", ".zed", ".helix", ".devcontainer"}},
		{"CI runs it", []string{".gitlab-ci.yml", ".travis.yml", "jenkinsfile", "azure-pipelines*", "bitbucket-pipelines.yml", ".drone.yml", ".woodpecker.yml", "appveyor.yml", ".cirrus.yml"},
			[]string{".github/workflows", ".github/actions", ".gitea/workflows", ".forgejo/workflows", ".circleci", ".buildkite", ".woodpecker", ".ci"}},
		{"runs as a git hook", []string{".pre-commit-config*", "lefthook*", ".lefthook*", ".overcommit.yml", ".huskyrc*", ".lintstagedrc*", "lint-staged.config.*", ".simple-git-hooks*"},
			[]string{".husky", ".githooks", ".git-hooks", ".lefthook"}},
		{"a package manager or build tool obeys it", []string{".npmrc", ".yarnrc*", ".pnpmfile.*", "binding.gyp", "setup.py", "sitecustomize.py", "usercustomize.py", "build.rs", "gradle-wrapper.properties"},
			[]string{".cargo", ".mvn"}},
		{"a shell or debugger runs it at its start", []string{".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".gdbinit", ".lldbinit", ".rprofile"}, nil},
		{"coding agents obey it", []string{"agents.md", "claude.md", "claude.local.md", "gemini.md", "copilot-instructions.md", ".cursorrules", ".mcp.json", ".aider.conf.yml", "opencode.json*"},
			[]string{".bulkhead", ".agents", ".claude", ".codex", ".cursor", ".gemini", ".windsurf", ".opencode"}},
	}
}

// autorun says what runs a file by itself, if anything is known to.
func autorun(path relPath) string {
	lower := relPath(strings.ToLower(string(path)))
	_, name := lower.split()
	if strings.HasSuffix(name, ".code-workspace") {
		lower = ".vscode/" + lower
	}
	whole := "/" + string(lower)
	for _, r := range allRunners() {
		if slices.ContainsFunc(r.files, func(file string) bool {
			start, open := strings.CutSuffix(file, "*")
			return name == file || open && strings.HasPrefix(name, start)
		}) || strings.Contains(whole, "/.") && slices.ContainsFunc(r.folders, func(folder string) bool { return strings.Contains(whole+"/", "/"+folder+"/") }) {
			return r.who
		}
	}
	return ""
}

var allRunners = sync.OnceValue(runners)

// holdsAutorun reports whether an ignored folder is worth a look: settings lie near its top.
func holdsAutorun(path relPath) bool {
	parent, _ := path.split()
	grandparent, _ := parent.split()
	return autorun(path.join("x")) != "" && autorun(grandparent.join("x")) == ""
}

// installScripts returns the scripts of a package.json that run on an install.
func installScripts(raw []byte) (scripts []string) {
	var manifest struct{ Scripts map[string]json.RawMessage }
	_ = json.Unmarshal([]byte(strings.TrimPrefix(string(raw), "\uFEFF")), &manifest) // a broken one runs nothing
	for _, name := range []string{"preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare", "dependencies"} {
		if script, ok := manifest.Scripts[name]; ok {
			scripts = append(scripts, name+string(script))
		}
	}
	return scripts
}

// runs is autorun for a change, which only matters if it leaves something to run.
func (s *store) runs(c change) string {
	if c.After.Kind == absent || c.After.Kind == dir {
		return ""
	}
	if _, name := c.Path.split(); name == "package.json" && c.After.Blob.Size <= maxCompared {
		before, _ := s.read(c.Before.Blob) // unread, every script counts as new
		after, _ := s.read(c.After.Blob)
		if had := installScripts(before); slices.ContainsFunc(installScripts(after), func(script string) bool { return !slices.Contains(had, script) }) {
			return "its install scripts changed, which run on `npm install`"
		}
	}
	return autorun(c.Path)
}
