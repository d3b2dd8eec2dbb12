package trial

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"bulkhead/workers/catalog/spec"
)

// example has one of Tool, Host, Read, Write, Provider, Server, Plugin, Remote, Sandbox and Feature.
type example struct {
	Tool, Command, Path, URL string
	Host, Read, Write        string
	Provider, Model          string
	Server, Plugin, Remote   string
	Sandbox, Feature         string
	Expect                   string
}

// subject is that one, or an error for an example that would be judged as something else than was meant.
func (e example) subject() (string, error) {
	kinds := slices.DeleteFunc([]string{e.Tool, e.Host, e.Read, e.Write, e.Provider, e.Server, e.Plugin, e.Remote, e.Sandbox, e.Feature}, func(s string) bool { return s == "" })
	first, _, _ := strings.Cut(path.Clean(e.Path), "/")
	switch granted := e.Read + e.Write; {
	case len(kinds) != 1 || !slices.Contains([]string{"allow", "ask", "deny"}, strings.ToLower(e.Expect)):
		return "", errors.New("a case has one of tool, host, read, write, provider, server, plugin, remote, sandbox and feature, and expect = \"allow\", \"ask\" or \"deny\"")
	case e.Tool == "" && e.Command+e.Path+e.URL != "":
		return "", errors.New("a command, a path or a url goes with a tool")
	case e.Provider == "" && e.Model != "":
		return "", errors.New("a model goes with a provider")
	case granted != "" && !absolute(granted), first == "~", first == "..":
		return "", fmt.Errorf("%.80q depends on the user's home or workspace\nMake it absolute, as in /home/me/src.", granted+e.Path)
	}
	return kinds[0], e.fitsTool()
}

// absolute goes by no one system, since a policy is checked on any.
func absolute(name string) bool { return path.IsAbs(name) || strings.Index(name, ":") == 1 }

// fitsTool refuses an argument that a built-in tool does not have.
func (e example) fitsTool() error {
	for _, tool := range spec.Tools() {
		var schema struct{ Properties map[string]json.RawMessage }
		if !strings.EqualFold(tool.Name, e.Tool) || json.Unmarshal(tool.Schema, &schema) != nil {
			continue
		}
		for _, given := range [][2]string{{"command", e.Command}, {"path", e.Path}, {"url", e.URL}} {
			if name := given[0]; given[1] != "" && schema.Properties[name] == nil && schema.Properties[name+"s"] == nil {
				return fmt.Errorf("%s takes no %s", tool.Name, name)
			}
		}
	}
	return nil
}
