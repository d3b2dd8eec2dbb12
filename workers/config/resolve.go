package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/hosts"
	"bulkhead/workers/sdk/wire"
)

// live has the keys that no worker's walls depend on, and that may therefore change in a session.
const live = "profile max_turns max_cost provider model reasoning max_output_tokens echo_reasoning price theme " +
	"context_window finish_check diagnostics debuggers lsp fallback_model fallback_provider fallback_base_url " +
	"base_url request_path region project_id resource key_env key_command auth_header headers"

// stateless has the workers that remember nothing from call to call, and so cost only a start to replace.
const stateless = "inspect git_apply read grep glob list_dir skill instructions notebook_read write edit multi_edit notebook_edit git_status git_diff git_log"

// backendKeys has the settings that only backends read. They reach one as sandbox.Query's Options.
const backendKeys = "image container_cpus container_runtime containerd_address containerd_namespace " +
	"kube_config kube_context kube_namespace kube_claim kube_storage kube_cpu kube_memory kube_runtime_class kube_user kube_expiry_seconds kube_waive_network_policy"

// BackendOptions returns those of backendKeys that are set: text as it is, and any other value as JSON.
func BackendOptions(all []Layer) map[string]string {
	options := map[string]string{}
	for name := range strings.FieldsSeq(backendKeys) {
		if set := top(all, name); set.Value != nil {
			options[name] = cmp.Or(Text(all, name), string(set.Value))
		}
	}
	return options
}

// Resolve is ResolveUnder with no policy.
func Resolve(in resolved.Request) resolved.Answer { return ResolveUnder(nil, in) }

// ResolveUnder answers the supervisor.
func ResolveUnder(p *Policy, in resolved.Request) resolved.Answer {
	var out resolved.Answer
	if err := resolve(p, in, &out); err != nil {
		return resolved.Answer{Fault: err.Error(), Broken: out.Broken}
	}
	return out
}

func resolve(p *Policy, in resolved.Request, out *resolved.Answer) error {
	if in.Parse {
		in.Only = projectKeys()
	}
	own, err := Read(in.SettingsText)
	if err = cmp.Or(err, checkAddresses(own.File), checkAddresses(own.Variables), checkAddresses(own.Flags)); err != nil || in.Parse {
		out.Wanted, out.Warnings = own.File, own.Warnings
		return err
	}
	if own, err = p.Over(own); err != nil {
		return err
	}
	layers := []Layer{own.Base, own.File}
	if in.Project != nil {
		if out.InForce, err = withProject(*in.Project, layers, out); err != nil {
			return err
		} else if p != nil {
			b := &breaches{Policy: p}
			out.InForce = b.trim(out.InForce)
			own.Notes = append(own.Notes, b.notes...)
		}
	}
	layers = append(layers, out.InForce, own.Variables, own.Flags)
	if in.Variables[OnlyFlags] != "" {
		onlyFlags(layers)
	}
	out.Values = valuesOf(layers)
	if out.Values.Remote.Target, err = target(in, out.Values.Sandbox); err != nil {
		return err
	}
	out.Values.Accounts = new(accounts(layers, in))
	if flags, _ := relayed.Unpack[relayed.Flags](in.Flags); flags.Lean { // they were read before
		out.Values.Brief = strings.Fields(stateless)
	}
	out.Values.Notes = slices.Concat(own.Notes, unheeded(layers), weakenings(out.Values))
	if err := addExtensions(p, own, layers, in, out); err != nil {
		return err
	} else if err := p.limit(in, &out.Values); err != nil {
		return err
	} else if err := addChats(own, layers, in, &out.Values); err != nil {
		return err
	} else if err := addAudit(p, layers, in, &out.Values); err != nil {
		return err
	} else if in.Before != nil {
		return onlyLiveChanges(in.Before, *out.Values.Layers)
	}
	return nil
}

// target is where the workers run, if that is not this machine.
func target(in resolved.Request, mode string) (string, error) {
	flags, err := relayed.Unpack[relayed.Flags](in.Flags)
	if mode != launcher.Pod {
		return flags.Remote, err
	} else if flags.Remote != "" {
		return "", errors.New("--remote and `--sandbox kube` each choose the workers' machine\nGive only one of them, or add `--sandbox auto` for the host.")
	}
	return launcher.Pod, err
}

func valuesOf(all []Layer) resolved.Values {
	v := resolved.Values{
		Sandbox: Text(all, "sandbox"), MaxTurns: value[int](all, "max_turns"), MaxCost: value[float64](all, "max_cost"),
		AllowRead: union(all, "allow_read"), AllowWrite: union(all, "allow_write"), Hide: union(all, "hide"),
		AllowHost: union(all, "allow_host"), AllowFromRemote: union(all, "allow_from_remote"),
		AllowPort: forwards(union(all, "allow_port")), PublishPort: forwards(union(all, "publish_port")),
		AllowEnv:   slices.DeleteFunc(union(all, "allow_env"), isFileName),
		Show:       slices.DeleteFunc(union(all, "allow_env"), func(name string) bool { return !isFileName(name) }),
		WarmCaches: value[bool](all, "warm_caches"), AllowSigning: value[bool](all, "allow_signing"), AllowSSHAgent: value[bool](all, "allow_ssh_agent"),
		Limits: sandbox.Limits{Processes: value[int](all, "max_processes"), MemoryMiB: value[int](all, "max_memory_mib"), TempMiB: value[int](all, "max_temp_mib")},
		Mode:   policy.Mode(Text(all, "mode")), Tools: value[[]string](all, "tools"), Documents: union(all, "documents"),
		Remote: launcher.Remote{SSHConfig: Text(all, "ssh_config"), Grace: time.Duration(value[int](all, "remote_grace_seconds")) * time.Second}, CAFile: Text(all, "ca_file"),
		Pins: value[map[string][]string](all, "pins"), Layers: &wire.Settings{}, Options: BackendOptions(all),
	}
	v.Profile, _ = parseProfile(Text(all, "profile")) // a fault gives the strictest
	for _, verdict := range []policy.Verdict{policy.Deny, policy.Ask, policy.Allow} {
		v.Rules = append(v.Rules, rulesOf(verdict, union(all, verdict.String()))...)
	}
	for _, l := range all {
		for name, set := range l {
			(*v.Layers)[name] = append((*v.Layers)[name], set)
		}
		// Hooks add up, so that a project cannot displace one of the user's.
		named := as[map[string]wire.Hook](l["hooks"])
		for _, name := range slices.Sorted(maps.Keys(named)) {
			v.Hooks = append(v.Hooks, resolved.Hook{Name: name, Hook: named[name]})
		}
	}
	return v
}

// unheeded names the settings for containers that the chosen sandbox cannot keep.
func unheeded(all []Layer) (notes []string) {
	const engines = "containerd, docker, podman"
	mode := Text(all, "sandbox")
	for _, key := range []struct{ name, modes string }{{"image", engines + ", kube"}, {"container_cpus", engines}, {"container_runtime", engines}} {
		if set := top(all, key.name); set.Value != nil && !slices.Contains(strings.Split(key.modes, ", "), mode) {
			notes = append(notes, fmt.Sprintf("%s: %s has no effect with `--sandbox %s`\nIt needs one of: %s.", set.Origin, key.name, mode, key.modes))
		}
	}
	return notes
}

// weakenings words those that follow from the settings alone.
func weakenings(v resolved.Values) (notes []string) {
	if v.AllowSigning {
		notes = append(notes, "commands can sign git commits and tags with your keys (--allow-signing)")
	}
	for _, f := range v.AllowPort {
		notes = append(notes, fmt.Sprintf("commands can reach your localhost:%d, as localhost:%d", f.Target, f.Listen))
	}
	for _, c := range v.Accounts.Credentials {
		if to, err := BaseURL(c.URL); err == nil && to.Scheme != "https" {
			if origin, _ := hosts.HostOf(to); !origin.Local() {
				notes = append(notes, "the credential "+c.Name+" goes to "+origin.String()+" unencrypted\nAnyone on the way can read it. Use an https:// url.")
			}
		}
	}
	return notes
}

func rulesOf(verdict policy.Verdict, texts []string) (all []policy.Rule) {
	for _, text := range texts {
		tool, pattern, _ := strings.Cut(text, "(")
		all = append(all, policy.Rule{Verdict: verdict, Tool: tool, Pattern: strings.TrimSuffix(pattern, ")")})
	}
	return all
}

func forwards(items []string) (all []wire.Forward) {
	for _, item := range items {
		var f wire.Forward
		if _, err := fmt.Sscanf(item, "%d:%d", &f.Listen, &f.Target); err == nil {
			all = append(all, f)
		}
	}
	return all
}

// onlyLiveChanges refuses a change that a running session could not follow.
func onlyLiveChanges(before, now wire.Settings) error {
	for _, name := range Keys() {
		var old, next []Layer
		for _, set := range before[name] {
			old = append(old, Layer{name: set})
		}
		for _, set := range now[name] {
			next = append(next, Layer{name: set})
		}
		same := bytes.Equal(top(old, name).Value, top(next, name).Value) && slices.Equal(union(old, name), union(next, name))
		if !same && !slices.Contains(strings.Fields(live), name) {
			return fmt.Errorf("%s: %s has changed, and the old value holds for as long as this session runs\nStart Bulkhead again, with --continue.",
				top(slices.Concat(old, next), name).Origin, name)
		}
	}
	return nil
}
