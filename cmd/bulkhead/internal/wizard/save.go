package wizard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/workers/config"
)

// choice is what will be saved.
type choice struct {
	provider keys.Provider
	// baseURL is empty for the provider's usual address.
	baseURL, model string
	// secret is nil if there is none to store.
	secret *keys.Secret
	// more holds further settings of the provider's.
	more map[string]string
}

func (c choice) values() map[string]string {
	values := map[string]string{"provider": c.provider.Name, "model": c.model, "base_url": c.baseURL}
	maps.Copy(values, c.more)
	return values
}

func validModel(id string) bool {
	_, err := config.Literal("model", "", id)
	return err == nil && len(id) <= 500
}

// outdated lists what the user's file says of the provider that it named before.
// Left there, an address or a command would serve the next provider's key.
func outdatedBy(c choice, file keys.Settings) []string {
	values := c.values()
	names := []string{
		"key_env", "key_command", "base_url", "request_path", "auth_header", "headers",
		"echo_reasoning", "price", "max_output_tokens", "region", "project_id", "resource",
	}
	if file.Text("provider") == c.provider.Name && file.Text("base_url") == c.baseURL {
		if names = nil; c.secret != nil {
			names = []string{"key_env", "key_command"}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !file.Has(name) || values[name] != "" })
}

// save changes the file in one step, so no provider is ever beside another's address.
func (w *Wizard) save(ctx context.Context, c choice) error {
	saved, err := userfile.Saved()
	if err != nil {
		return err
	}
	outdated := outdatedBy(c, keys.Settings{saved})
	if len(outdated) > 0 {
		w.Say("Your settings have these from before: " + strings.Join(outdated, ", ") + ".")
		typed, err := w.ask(ctx, "Take them out, yes or no", "no")
		if err != nil {
			return err
		} else if typed = strings.ToLower(typed); typed != "y" && typed != "yes" {
			return errors.New("nothing was changed\nTo use another provider for one session, give --provider.")
		}
	}
	if c.secret != nil {
		if err := w.keep(ctx, c.provider, w.address(c), *c.secret); err != nil {
			return err
		}
	}
	values := c.values()
	for _, name := range outdated {
		values[name] = ""
	}
	var path string
	err = userfile.Change(func(file string, content []byte) (_ []byte, err error) {
		path = file
		for _, name := range slices.Sorted(maps.Keys(values)) {
			value := values[name]
			if value != "" {
				value, err = config.Literal(name, userfile.Home(), value)
			}
			if err == nil {
				content, err = config.Edit(file, content, name, value)
			}
			if err != nil {
				return nil, err
			}
		}
		return content, nil
	})
	if err != nil {
		return err
	}
	w.Say(fmt.Sprintf("Saved in %s: the provider %s and the model %s.", path, c.provider.Name, c.model))
	for _, name := range []string{"BULKHEAD_PROVIDER", "BULKHEAD_MODEL", "BULKHEAD_BASE_URL"} {
		if os.Getenv(name) != "" {
			w.Say(name + " is set, and comes before that file.")
		}
	}
	return nil
}
