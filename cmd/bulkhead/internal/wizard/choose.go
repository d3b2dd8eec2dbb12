package wizard

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"

	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/workers/config"
)

func (w *Wizard) pickProvider(ctx context.Context, providers []keys.Provider) (keys.Provider, error) {
	var titles []string
	for _, p := range providers {
		titles = append(titles, p.Title())
	}
	i, err := w.pick(ctx, "Which provider?", titles)
	if err != nil {
		return keys.Provider{}, err
	}
	return providers[i], nil
}

func (w *Wizard) chooseHosted(ctx context.Context) (choice, error) {
	p, err := w.pickProvider(ctx, w.allowed(keys.Provider.Hosted))
	if err != nil {
		return choice{}, err
	}
	c := w.asSet(p)
	if c.secret, err = w.typedKey(ctx, "Paste your key for "+w.address(c)); err != nil {
		return c, err
	}
	return w.chooseModel(ctx, c, nil)
}

func (w *Wizard) chooseOpenRouter(ctx context.Context) (c choice, err error) {
	p, _ := keys.Named("openrouter")
	c = w.asSet(p)
	if c.secret, err = w.openRouter(ctx, w.address(c), false); err != nil {
		return c, err
	}
	return w.chooseModel(ctx, c, nil)
}

func (w *Wizard) chooseServer(ctx context.Context) (c choice, err error) {
	i, err := w.pick(ctx, "Which API does it have?", []string{"Chat Completions, as most have", "Anthropic's Messages", "OpenAI's Responses"})
	if err != nil {
		return c, err
	}
	p, _ := keys.Named(serverKinds[i])
	if err := w.policy.PermitsProvider(p.Name); err != nil {
		return c, err
	}
	c = w.asSet(p)
	if c.baseURL, err = w.ask(ctx, "Its address, such as https://llm.example.com/v1", c.baseURL); err != nil {
		return c, err
	} else if _, err = config.BaseURL(c.baseURL); err != nil {
		return c, fmt.Errorf("bad address: %w", err)
	} else if err = w.policy.PermitsAddress(p.Name, c.baseURL); err != nil {
		return c, err
	}
	return w.enter(ctx, c)
}

// enter asks for the key and the model of a server whose address is settled.
func (w *Wizard) enter(ctx context.Context, c choice) (choice, error) {
	p, ways := c.provider, []string{"By a key", "By signing in at my company (OpenID Connect)"}
	if !p.Hosted() {
		ways = append(ways, "It needs no key")
	}
	i, err := w.pick(ctx, "How does it know you?", ways)
	if err != nil {
		return c, err
	}
	switch i {
	case 0:
		c.secret, err = w.typedKey(ctx, "Paste the key")
	case 1:
		if p.AuthHeader != "" {
			c.more = map[string]string{"auth_header": "Authorization"}
		}
		c.secret, err = w.askAndSignIn(ctx, c.provider, c.baseURL)
	}
	if err != nil {
		return c, err
	}
	var models []string
	for _, s := range w.look(ctx, server{baseURL: c.baseURL}) {
		models = s.models
	}
	return w.chooseModel(ctx, c, models)
}

// chooseModel takes any id, or the number of one that is listed.
func (w *Wizard) chooseModel(ctx context.Context, c choice, models []string) (_ choice, err error) {
	if c.model = w.policy.Fixed("model"); c.model != "" {
		return c, w.barred(c)
	}
	question, usual := "Model", cmp.Or(w.settings.For(c.provider).Text("model"), c.provider.Model)
	if models = models[:min(len(models), 40)]; len(models) > 0 {
		w.list("Which model?", models)
		question, usual = "Number, or a model's id", "1"
	}
	for {
		if c.model, err = w.ask(ctx, question, usual); err != nil {
			return c, err
		}
		n, notNumber := strconv.Atoi(c.model)
		if n >= 1 && n <= len(models) {
			c.model = models[n-1]
		} else if notNumber == nil || !validModel(c.model) {
			w.Say("That is not a model's id, which is one word.")
			continue
		}
		if err = w.policy.PermitsModel(c.model); err == nil {
			return c, w.barred(c)
		}
		w.Say(err.Error())
	}
}

// cloud is what a cloud's preset needs, and the command with which its own tool prints a key.
type cloud struct {
	settings []cloudSetting
	command  string
}

type cloudSetting struct{ name, question, usual string }

func cloudNamed(name string) cloud {
	switch name {
	case "bedrock":
		return cloud{[]cloudSetting{{"region", "The region", "us-east-1"}}, "aws configure export-credentials --format process"}
	case "vertex":
		return cloud{[]cloudSetting{{"project_id", "The project's id", ""}, {"region", "The region", "global"}}, "gcloud auth print-access-token"}
	}
	return cloud{[]cloudSetting{{"resource", "The resource's name", ""}}, "az account get-access-token --resource https://cognitiveservices.azure.com"}
}

func (w *Wizard) chooseCloud(ctx context.Context) (choice, error) {
	p, err := w.pickProvider(ctx, w.allowed(isCloud))
	if err != nil {
		return choice{}, err
	}
	c, needs := w.asSet(p), cloudNamed(p.Name)
	c.more = map[string]string{}
	for _, setting := range needs.settings {
		usual := w.settings.For(p).Text(setting.name)
		for _, variable := range config.Fallbacks(p.Name, setting.name) {
			usual = cmp.Or(usual, os.Getenv(variable))
		}
		if c.more[setting.name], err = w.ask(ctx, setting.question, cmp.Or(usual, setting.usual)); err != nil {
			return c, err
		} else if _, err = config.Literal(setting.name, "", c.more[setting.name]); err != nil {
			return c, err
		}
	}
	i, err := w.pick(ctx, "Where does the key come from?", []string{"From the command: " + needs.command, "I will paste it", "From the environment"})
	if err != nil {
		return c, err
	}
	switch i {
	case 0:
		c.more["key_command"] = needs.command
	case 1:
		if c.secret, err = w.typedKey(ctx, "Paste your key for "+w.address(c)); err != nil {
			return c, err
		}
	}
	return w.chooseModel(ctx, c, nil)
}
