// Package workers picks a worker by the name that policy gives it. Each serves
// only its own tools, and trusts the supervisor alone.
package workers

import (
	"maps"
	"runtime"
	"slices"
	"strings"

	"bulkhead/workers/catalog/bots"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/internal/board"
	"bulkhead/workers/internal/browser"
	"bulkhead/workers/internal/chat"
	"bulkhead/workers/internal/checkpoint"
	"bulkhead/workers/internal/crawl"
	"bulkhead/workers/internal/debug"
	"bulkhead/workers/internal/diagnostics"
	"bulkhead/workers/internal/facts"
	"bulkhead/workers/internal/files"
	"bulkhead/workers/internal/forward"
	"bulkhead/workers/internal/git"
	"bulkhead/workers/internal/gitsync"
	"bulkhead/workers/internal/hooks"
	"bulkhead/workers/internal/library"
	"bulkhead/workers/internal/lsp"
	"bulkhead/workers/internal/mcp"
	"bulkhead/workers/internal/otlp"
	"bulkhead/workers/internal/plugins"
	"bulkhead/workers/internal/ports"
	"bulkhead/workers/internal/search"
	"bulkhead/workers/internal/shell"
	"bulkhead/workers/internal/symbols"
	"bulkhead/workers/internal/warden"
	"bulkhead/workers/internal/web"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// Named returns the worker of this name, and tunes this process to it.
func Named(name string) (sdk.Worker, bool) {
	if !slices.Contains([]string{"grep", "glob", "warden", "checkpoint", "shell", "find_definition", "crawl"}, name) {
		runtime.GOMAXPROCS(1) // for one short call at a time, waking a second thread costs more than it saves
	}
	worker := pick(name)
	return worker, len(worker.Tools)+len(worker.Pipes) > 0
}

// Hidden lists the files under root that a session would hide, given the user's patterns and the warden's data folder.
func Hidden(root string, patterns []string, data string) ([]string, error) {
	return warden.Hidden(root, patterns, data)
}

func pick(name string) sdk.Worker {
	switch name {
	case "board":
		return board.Worker()
	case "shell":
		return join(gitsync.Exporter(shell.Worker()), forward.Worker(), ports.Worker(), git.InShell(), serving(diagnostics.Tool(), hooks.Service()))
	case "inspect":
		return serving(files.Preview(), files.Attach(), facts.Tool(), search.Listing(files.Commands), symbols.Picker(),
			files.Project(library.Brief), library.Role(), library.Listing())
	case "hook":
		return serving(hooks.Service())
	case "lsp":
		return lsp.Worker()
	case "lsp_rename":
		return serving(files.Rename())
	case "browser":
		return browser.Worker()
	case "debug":
		return serving(debug.Tool())
	case "crawl":
		return crawl.Worker()
	case "worktree":
		return gitsync.Worktrees()
	case "warden":
		return warden.Worker()
	case "checkpoint":
		return checkpoint.Worker()
	case "git_apply":
		return gitsync.Applier()
	case bots.Telegram.Worker(), bots.Discord.Worker():
		return chat.Worker(bots.Service(strings.TrimPrefix(name, bots.Prefix)))
	case wire.Exporter:
		return otlp.Worker()
	case "git_sign":
		return git.Signer()
	}
	if strings.HasPrefix(name, extension.MCP) {
		return join(mcp.Worker(), forward.Worker())
	} else if strings.HasPrefix(name, extension.Plugin) {
		return join(plugins.Worker(), forward.Worker())
	}
	for _, tool := range git.Readers() {
		if tool.Name() == name {
			return join(serving(tool), gitsync.Guard())
		}
	}
	for _, tool := range slices.Concat(web.Tools(), []sdk.Tool{
		files.Read(), files.Write(), files.Edit(), files.MultiEdit(), files.ListDir(), search.Glob(), search.Grep(),
		files.NotebookRead(), files.NotebookEdit(), files.Instructions(), symbols.FindDefinition(), library.Skill(), sdk.NewTool("config", showSettings),
	}) {
		if tool.Name() == name {
			return serving(tool)
		}
	}
	return sdk.Worker{}
}

func serving(tools ...sdk.Tool) sdk.Worker { return sdk.Worker{Tools: tools} }

// join adds the tools and pipes of others to a worker.
func join(worker sdk.Worker, others ...sdk.Worker) sdk.Worker {
	for _, other := range others {
		worker.Tools = append(worker.Tools, other.Tools...)
		if worker.Pipes == nil {
			worker.Pipes = other.Pipes
		}
		maps.Copy(worker.Pipes, other.Pipes)
	}
	return worker
}
