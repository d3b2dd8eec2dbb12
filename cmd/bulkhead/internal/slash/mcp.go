package slash

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/servers"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/config"
)

// Prompts has a command for each prompt that an MCP server was trusted with. pins answers servers.ServicePins.
func Prompts(pins map[string]string) (table Table) {
	for _, worker := range slices.Sorted(maps.Keys(pins)) {
		offer, _ := servers.Pin(pins[worker]).Offer() // /mcp says what is wrong
		for _, prompt := range offer.Prompts {
			name := strings.ToLower(worker + "__" + prompt.Name)
			if !validName(name) || !strings.HasPrefix(worker, extension.MCP) {
				continue
			}
			table = append(table, Command{Name: name, Args: promptUsage(prompt), Summary: prompt.Description, Origin: Server, anytime: true,
				run: func(ctx context.Context, s Surface, args string) error {
					return usePrompt(ctx, s, worker, prompt, args)
				}})
		}
	}
	return table
}

// With adds the commands whose names are free.
func (t Table) With(more Table) Table {
	for _, command := range more {
		if _, taken := t.find(command.Name); !taken {
			t = append(t, command)
		}
	}
	return t
}

func listPrompts(ctx context.Context, s Surface) Table {
	pins, _ := consult[map[string]string](ctx, s, servers.ServicePins, struct{}{}) // /mcp says what is wrong
	return Prompts(pins)
}

func promptUsage(prompt extension.Prompt) string {
	var parts []string
	for _, a := range prompt.Arguments {
		if parts = append(parts, show.Line(a.Name)); !a.Required {
			parts[len(parts)-1] = "[" + show.Line(a.Name) + "]"
		}
	}
	return strings.Join(parts, " ")
}

// promptArguments reads NAME=VALUE, and gives other words to the remaining arguments in order. The last takes all that are left.
func promptArguments(prompt extension.Prompt, typed string) (map[string]string, error) {
	values, loose := map[string]string{}, []string(nil)
	for _, word := range words(typed) {
		name, value, named := strings.Cut(word, "=")
		if named && slices.ContainsFunc(prompt.Arguments, func(a extension.Argument) bool { return a.Name == name }) {
			values[name] = value
		} else {
			loose = append(loose, word)
		}
	}
	free := slices.DeleteFunc(slices.Clone(prompt.Arguments), func(a extension.Argument) bool { _, given := values[a.Name]; return given })
	if len(free) == 0 && len(loose) > 0 {
		return nil, fmt.Errorf("%.80q belongs to no argument\nPut quotes around the whole of NAME=VALUE if the value has spaces.", loose[0])
	}
	for i, word := range loose {
		name := free[min(i, len(free)-1)].Name
		values[name] = strings.TrimPrefix(values[name]+" "+word, " ")
	}
	return values, nil
}

func usePrompt(ctx context.Context, s Surface, worker string, prompt extension.Prompt, typed string) error {
	values, err := promptArguments(prompt, typed)
	for _, a := range prompt.Arguments {
		if _, given := values[a.Name]; err == nil && a.Required && !given {
			values[a.Name], err = s.Input(ctx, show.Clip(show.Line(strings.TrimSuffix(a.Name+": "+a.Description, ": ")), 200))
		}
	}
	if err != nil {
		return err
	}
	answer, err := consult[extension.Answer](ctx, s, worker, extension.Ask{Prompt: prompt.Name, Arguments: values})
	if err != nil {
		return err
	} else if strings.TrimSpace(answer.Text) == "" || len(answer.Text) > api.MaxPrompt {
		return fmt.Errorf("the prompt %s is empty, or too long to send", prompt.Name)
	}
	s.Say("This prompt is the MCP server " + strings.TrimPrefix(worker, extension.MCP) + "'s.")
	s.Prompt(answer.Text)
	return nil
}

// sessionServers has the user's, and then by name alone those that the project adds to this session.
func sessionServers(ctx context.Context, s Surface) ([]servers.Server, error) {
	pins, err := consult[map[string]string](ctx, s, servers.ServicePins, struct{}{})
	if err != nil {
		return nil, err
	}
	all, err := servers.List(s.State().Flags, api.ProjectSettings{}, pins)
	for _, worker := range slices.Sorted(maps.Keys(pins)) {
		if name, ok := strings.CutPrefix(worker, extension.MCP); ok && !slices.ContainsFunc(all, func(own servers.Server) bool { return own.Worker == worker }) {
			all = append(all, servers.Server{Extension: config.Extension{Name: name, Worker: worker, From: config.FromProject}, Pin: servers.Pin(pins[worker])})
		}
	}
	return all, err
}

func describeServer(server servers.Server, state string, only ...string) string {
	rows := [][2]string{{"  grant", "`bulkhead mcp list` shows it"}}
	if server.From != config.FromProject {
		rows = nil
		for _, row := range servers.Grant(server.Extension) {
			if only == nil || slices.Contains(only, row[0]) {
				rows = append(rows, [2]string{"  " + row[0], row[1]})
			}
		}
	}
	return show.Line(server.Name+": "+state) + "\n" + columns(rows)
}

func mcpServers(ctx context.Context, s Surface, args string) error {
	all, err := sessionServers(ctx, s)
	if err != nil {
		return err
	}
	if verb, rest := firstWord(args); rest != "" && slices.Contains([]string{"login", "logout", "trust"}, verb) {
		if s.State().Busy {
			return fmt.Errorf("/mcp %s cannot run during a turn\nWait for the turn to end, or interrupt it.", verb)
		}
		return s.Run(ctx, append([]string{"mcp", verb}, words(rest)...)...)
	} else if args != "" {
		return showServer(ctx, s, all, args)
	}
	var parts []string
	for _, server := range all {
		state := server.State()
		if server.Pin == "" && server.Idle() == "" {
			state = "is used once Bulkhead is started again"
		}
		parts = append(parts, describeServer(server, state))
	}
	hint := "/mcp NAME starts one, and lists its tools and prompts."
	if all == nil {
		hint = "There are no MCP servers. Add one with `bulkhead mcp add`."
	}
	s.Say(strings.TrimSpace(strings.Join(append(parts, hint, servers.Mention(s.State().Flags)), "\n\n")))
	return nil
}

func showServer(ctx context.Context, s Surface, all []servers.Server, name string) error {
	server, err := servers.Find(all, name)
	if err != nil {
		return err
	} else if server.Pin == "" {
		return fmt.Errorf("%s is not in this session: %s", server.Name, cmp.Or(server.Idle(), "it was added later"))
	}
	answer, err := consult[extension.Answer](ctx, s, server.Worker, extension.Ask{})
	if err != nil {
		return err
	}
	rows, err := server.Offered(answer)
	if err == nil {
		s.Say(columns(rows))
	}
	return err
}

// sayServersReach adds to /sandbox what a live server has beside its grant.
func sayServersReach(ctx context.Context, s Surface, status api.Status) {
	var all []servers.Server
	for _, worker := range status.Workers {
		if all == nil && strings.HasPrefix(worker.Name, extension.MCP) {
			all, _ = sessionServers(ctx, s) // /mcp says what is wrong
		}
		if at := slices.IndexFunc(all, func(server servers.Server) bool { return server.Worker == worker.Name }); at >= 0 {
			s.Say(describeServer(all[at], "the MCP server in "+worker.Name, "address", "key", "warning", "network", "secrets", "airgap"))
		}
	}
}
