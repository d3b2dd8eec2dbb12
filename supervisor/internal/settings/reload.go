package settings

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"bulkhead/supervisor/api"
)

// live has the keys that no worker's walls depend on, and that may therefore change in a session.
const live = "profile max_turns max_cost provider model reasoning max_output_tokens echo_reasoning price theme " +
	"context_window finish_check diagnostics fallback_model fallback_provider fallback_base_url " +
	"base_url request_path region project_id resource key_env key_command auth_header headers"

// Reload reads the user's file again under other flags, into the same vault.
func (s Settings) Reload(flags api.Flags, project []byte) (stack *Stack, next Settings, err error) {
	flags.Workspace, flags.Remote = cmp.Or(flags.Workspace, s.Workspace), cmp.Or(flags.Remote, s.Remote.Target)
	if stack, err = loadInto(s.Vault, s.stack.program, flags, s.stack.environ); err != nil {
		return nil, next, err
	} else if stack.settings.Workspace != s.Workspace {
		return nil, next, usage("a session cannot move to another workspace\nStart Bulkhead there.")
	}
	if next, _, _, err = stack.WithProject(project); err != nil {
		return nil, next, err
	}
	for _, l := range slices.Concat(*next.layers, *s.layers) {
		for name, set := range l {
			same := bytes.Equal(s.layers.top(name).Value, next.layers.top(name).Value) && slices.Equal(s.layers.union(name), next.layers.union(name))
			if !same && !slices.Contains(strings.Fields(live), name) {
				return nil, next, usage("%s: %s has changed, and the old value holds for as long as this session runs\nStart Bulkhead again, with --continue.", set.Origin, name)
			}
		}
	}
	return stack, next, nil
}
