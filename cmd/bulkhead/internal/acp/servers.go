package acp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	proto "github.com/coder/acp-go-sdk"

	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/config"
)

// maxServers is as many as one layer of settings takes.
const maxServers = 64

// withServers adds the editor's MCP servers to the flags. The protocol names no paths or hosts, so they get none.
// A server that the user's settings have too is left to those, which can grant it more, or disable it.
func withServers(flags api.Flags, given []proto.McpServer) (_ api.Flags, warnings []string) {
	if len(given) == 0 {
		return flags, nil
	}
	var own []config.Extension
	if settings, err := keys.LoadSettings(flags); err == nil { // the supervisor reports a fault
		own, _ = config.Extensions(config.Layers{Base: settings[0], File: settings[1]}, nil)
	}
	taken, named := map[string]bool{}, map[string]extension.Settings{}
	for _, server := range given {
		wanted, settings, err := settingsOf(server)
		name := config.ExtensionName(wanted)
		switch {
		case slices.ContainsFunc(own, func(e config.Extension) bool { return strings.EqualFold(e.Worker, extension.MCP+name) }):
			continue
		case taken[strings.ToLower(name)]:
			err = fmt.Errorf("another is named %s too", name)
		case len(named) == maxServers:
			err = fmt.Errorf("there may be at most %d", maxServers)
		case err == nil:
			_, _, err = config.ServerTable(name, settings)
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("the editor's MCP server %.80q is skipped: %v", wanted, err))
			continue
		}
		taken[strings.ToLower(name)], named[name] = true, settings
	}
	if len(named) > 0 {
		flags.MCP = extension.Encode(named)
	}
	return flags, warnings
}

func settingsOf(server proto.McpServer) (name string, s extension.Settings, _ error) {
	var headers []proto.HttpHeader
	switch {
	case server.Stdio != nil:
		name, s.Command, s.Env = server.Stdio.Name, append([]string{server.Stdio.Command}, server.Stdio.Args...), map[string]string{}
		for _, variable := range server.Stdio.Env {
			s.Env[variable.Name] = variable.Value
		}
	case server.Http != nil:
		name, s.URL, s.Transport, headers = server.Http.Name, server.Http.Url, "http", server.Http.Headers
	case server.Sse != nil:
		name, s.URL, s.Transport, headers = server.Sse.Name, server.Sse.Url, "sse", server.Sse.Headers
	case server.Acp != nil:
		return server.Acp.Name, s, errors.New("it runs inside the editor, where no sandbox holds it")
	}
	s.Headers = map[string]string{}
	for _, header := range headers {
		s.Headers[header.Name] = header.Value
	}
	return name, s, nil
}
