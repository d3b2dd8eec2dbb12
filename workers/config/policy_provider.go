package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

// ofProvider has the settings that say where a provider is, and how it knows the user.
const ofProvider = "base_url request_path key_env key_command auth_header headers region project_id resource"

// disown takes out of the user's layers what was written for a service that the policy puts another in place of.
// Left there, an address would get the fixed provider's key, and a key would go to the fixed address.
func (b *breaches) disown(layers []Layer) []Layer {
	kept := slices.Clone(layers)
	for i, l := range layers {
		kept[i] = maps.Clone(l)
		drop := func(choice, names string) {
			chosen := top(layers[:i+1], choice)
			if chosen.Value == nil {
				chosen = top(layers, choice)
			}
			fixed, meant := as[string](b.fixed[choice]), as[string](chosen)
			if choice == "base_url" {
				fixed, meant = hostOf(fixed), hostOf(meant)
			}
			if fixed == "" || meant == "" || strings.EqualFold(meant, fixed) {
				return
			}
			found := slices.DeleteFunc(strings.Fields(names), func(name string) bool {
				return kept[i][name].Value == nil || b.fixed[name].Value != nil // trim judges those
			})
			if len(found) > 0 {
				b.add(l[found[0]].Origin, fmt.Sprintf("fixes %s, and so does not take what is set for %s: %s\nIf that is meant for %s, take out the %[1]s that %[5]s sets.",
					choice, meant, strings.Join(found, ", "), fixed, chosen.Origin))
			}
			maps.DeleteFunc(kept[i], func(name string, _ wire.Setting) bool { return slices.Contains(found, name) })
		}
		names, named := ofProvider, l["provider"].Value != nil // a model that is named alone is asked of whichever provider holds
		if named {
			names += " model price max_output_tokens echo_reasoning"
		}
		for _, use := range []string{"fallback", "side", "embedding"} {
			own := use + "_model " + use + "_base_url"
			drop(use+"_provider", own)
			inherits := Text(append([]Layer{b.defaults, b.fixed}, layers...), use+"_provider") == ""
			if inherits && (named || l[use+"_base_url"].Value != nil) {
				names += " " + own
			}
		}
		drop("provider", names)
		drop("base_url", ofProvider)
		drop("search", "search_url")
	}
	return kept
}

// Fixed is a setting's value as text, if the policy fixes it.
func (p *Policy) Fixed(name string) string {
	if p == nil {
		return ""
	}
	return shown(p.fixed[name])
}

// PermitsProvider returns an error for one that cannot be the main model's.
func (p *Policy) PermitsProvider(name string) error {
	if p == nil || p.allows("providers", matching(name)) && cmp.Or(p.Fixed("provider"), name) == name {
		return nil
	}
	return fmt.Errorf("%s does not allow the provider %s\nIt allows: %s.", p.name(), name, cmp.Or(p.Fixed("provider"), p.listing("providers")))
}

// PermitsAddress returns an error for a base_url that would turn an allowed provider into another.
func (p *Policy) PermitsAddress(provider, address string) error {
	if p == nil || p.caps["providers"].Value == nil || p.atOwnAddress(resolved.Account{URL: address, Model: wire.Model{Provider: provider}}) {
		return nil
	}
	return fmt.Errorf("%s allows %s only at its own address, or at one among the policy's hosts", p.name(), provider)
}

// PermitsModel returns an error for an id that is not among the models.
func (p *Policy) PermitsModel(id string) error {
	if p == nil || p.allows("models", matching(id)) {
		return nil
	}
	return fmt.Errorf("%s does not allow the model %s\nIt allows: %s.", p.name(), id, p.listing("models"))
}

// ChoosesModel reports whether the policy has any say in which model is asked.
func (p *Policy) ChoosesModel() bool {
	return p != nil && (p.caps["providers"].Value != nil || p.caps["models"].Value != nil || p.Fixed("provider")+p.Fixed("model") != "")
}
