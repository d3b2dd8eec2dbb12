package cli

import (
	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/headless"
	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/workers/catalog/spec"
	"bulkhead/workers/catalog/toolset"
	"bulkhead/workers/config"
)

func formats() []string {
	return []string{string(headless.Text), string(headless.JSON), string(headless.StreamJSON)}
}

func explainable() (names []string) {
	for _, tool := range spec.Tools() {
		names = append(names, tool.Name)
	}
	return append(names, "agent")
}

func completeTools(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return explainable(), cobra.ShellCompDirectiveNoFileComp
}

func oneOf(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

func completeSettings(root *cobra.Command) {
	register(root, map[string]cobra.CompletionFunc{
		"workspace": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		"profile":   oneOf("write\tnothing asks", "ask\tedits and commands ask", "minimal\treading asks too"),
		"provider":  oneOf(config.Providers()...),
		"reasoning": oneOf("off", "low", "medium", "high"),
		"sandbox":   oneOf("auto\tthe strongest that starts", "on\tfull strength, or refuse", "off\tno sandbox", "bwrap", "namespaces", "landlock", "containerd", "docker", "podman", "kube", "seatbelt", "appcontainer"),
		"model":     oneOf(), "base-url": oneOf(), "allow-env": oneOf(), "allow-host": oneOf("@packages"),
		"allow-port": oneOf(), "publish-port": oneOf(), "credential": oneOf(),
	})
}

func completeRun(cmd *cobra.Command) {
	register(cmd, map[string]cobra.CompletionFunc{
		"output": oneOf(formats()...), "resume": completeSessions, "max-turns": oneOf(), "max-cost": oneOf(), "goal": oneOf(),
		"mode": oneOf("chat\tnothing is changed or run", "plan\tnor is it until you approve a plan", "agent\tthe model works"),
		"tools": func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return toolset.Names(), cobra.ShellCompDirectiveNoFileComp
		},
	})
}

func register(cmd *cobra.Command, completions map[string]cobra.CompletionFunc) {
	for name, complete := range completions {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // fails only for a misspelt name, which a test catches
	}
}

func completeSessions(*cobra.Command, []string, string) (ids []string, _ cobra.ShellCompDirective) {
	sessions, _ := history.Ledgers("") // none yet, perhaps
	for _, s := range sessions {
		ids = append(ids, cobra.CompletionWithDesc(show.Line(s.ID), show.Clip(show.Line(title(s)), 60)))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// firstArgument limits a completion to a command's only argument.
func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}
