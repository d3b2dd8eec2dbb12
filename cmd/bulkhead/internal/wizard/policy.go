package wizard

import (
	"context"
	"errors"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/cmd/bulkhead/internal/userfile"
)

// serverKinds has the providers whose APIs a server of the user's own may have.
var serverKinds = []string{"compatible", "anthropic", "openai"}

// ways lists the means to a model that the administrator's policy leaves.
func (w *Wizard) ways() (options []option) {
	add := func(label string, choose func(context.Context) (choice, error), kind func(keys.Provider) bool) {
		if len(w.allowed(kind)) > 0 {
			options = append(options, option{label, choose})
		}
	}
	if address := w.policy.Fixed("base_url"); address != "" {
		p, _ := keys.Named(w.policy.Fixed("provider")) // an address is never fixed alone
		if !p.Cloud {
			return []option{{"Use your administrator's gateway at " + address, func(ctx context.Context) (choice, error) { return w.enter(ctx, w.asSet(p)) }}}
		}
	}
	add("Paste a key from Anthropic, OpenAI or another provider", w.chooseHosted, keys.Provider.Hosted)
	add("Sign in to OpenRouter, which has most models", w.chooseOpenRouter, func(p keys.Provider) bool { return p.Name == "openrouter" })
	add("Give the address of your own server or company gateway", w.chooseServer, func(p keys.Provider) bool { return slices.Contains(serverKinds, p.Name) })
	add("Use Amazon Bedrock, Google Vertex AI or Azure OpenAI", w.chooseCloud, isCloud)
	if !w.policy.ChoosesModel() {
		options = append(options, option{label: "Watch the demo, which needs no key"})
	}
	return options
}

func isCloud(p keys.Provider) bool { return p.Cloud }

// allowed lists the providers of one kind that may be chosen.
func (w *Wizard) allowed(kind func(keys.Provider) bool) []keys.Provider {
	return slices.DeleteFunc(keys.Providers(), func(p keys.Provider) bool { return !kind(p) || w.policy.PermitsProvider(p.Name) != nil })
}

// barred returns the policy's refusal of a choice, as a session would give it.
func (w *Wizard) barred(c choice) error {
	if w.policy == nil {
		return nil
	}
	flags := w.flags
	flags.Provider, flags.Model, flags.BaseURL = c.provider.Name, c.model, c.baseURL
	values, err := userfile.Resolve(flags)
	if err == nil {
		err = errors.New(values.Accounts.Models["main"].Fault)
	}
	if !strings.Contains(err.Error(), w.policy.File()) {
		return nil // what else it lacks is about to be saved
	}
	return err
}
