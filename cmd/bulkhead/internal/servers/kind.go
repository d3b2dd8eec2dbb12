package servers

import (
	"fmt"
	"slices"
	"strings"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/extension"
)

// Kind is MCP servers or plugins, which the console treats alike.
type Kind struct {
	// Key heads their tables in the settings, and Command is the console's for them.
	Key, Command string
	// Noun is what one is called, and Short where the kind is known.
	Noun, Short string
	prefix      string
}

// MCP is the kind of MCP servers.
func MCP() Kind { return Kind{"mcp", "mcp", "MCP server", "server", extension.MCP} }

// Plugins is the kind of plugins.
func Plugins() Kind { return Kind{"plugins", "plugin", "plugin", "plugin", extension.Plugin} }

// Kind is the one that it belongs to.
func (s Server) Kind() Kind { return KindOf(s.Worker) }

// KindOf is that of an extension's worker.
func KindOf(worker string) Kind {
	if strings.HasPrefix(worker, extension.Plugin) {
		return Plugins()
	}
	return MCP()
}

// Of picks those of this kind.
func (k Kind) Of(all []Server) []Server {
	return slices.DeleteFunc(slices.Clone(all), func(s Server) bool { return !strings.HasPrefix(s.Worker, k.prefix) })
}

// Find takes a name in any letter case.
func (k Kind) Find(all []Server, name string) (Server, error) {
	var names []string
	for _, s := range k.Of(all) {
		if names = append(names, s.Name); strings.EqualFold(s.Name, name) || strings.EqualFold(s.Worker, name) {
			return s, nil
		}
	}
	hint := "Add one with `bulkhead " + k.Command + " add`."
	if names != nil {
		hint = "There are: " + strings.Join(names, ", ") + "."
	}
	return Server{}, &api.Error{Message: fmt.Sprintf("there is no %s named %.64q\n%s", k.Noun, name, hint), Usage: true}
}
