package wizard

import (
	"context"
	"errors"
	"fmt"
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
}

func validModel(id string) bool {
	_, err := config.Literal("model", "", id)
	return err == nil && len(id) <= 500
}

// outdated lists what the user's file says of the provider that it named before.
// Left there, an address or a command would serve the next provider's key.
func (w *Wizard) outdated(c choice) []string {
	file := w.settings.File()
	if file.Text("provider") == c.provider.Name && file.Text("base_url") == c.baseURL {
		if c.secret == nil {
			return nil
		}
		return slices.DeleteFunc([]string{"key_env", "key_command"}, func(name string) bool { return !file.Has(name) })
	}
	return slices.DeleteFunc([]string{
		"base_url", "request_path", "key_env", "key_command", "auth_header", "headers", "echo_reasoning", "price", "max_output_tokens",
	}, func(name string) bool { return !file.Has(name) })
}

// save changes the file in one step, so no provider is ever beside another's address.
func (w *Wizard) save(ctx context.Context, c choice) error {
	outdated := w.outdated(c)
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
	var changes [][2]string
	for _, name := range outdated {
		changes = append(changes, [2]string{name, ""})
	}
	changes = append(changes, [2]string{"provider", c.provider.Name}, [2]string{"model", c.model}, [2]string{"base_url", c.baseURL})
	var path string
	err := userfile.Change(func(file string, content []byte) (_ []byte, err error) {
		path = file
		for _, change := range changes {
			name, value := change[0], change[1]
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
