package settings

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/wire"
)

// endpoint takes its address, key and headers only from the layers that are the provider's own.
func (s Settings) endpoint(ctx context.Context, p wire.Preset, own layers) (e egress.Endpoint, err error) {
	if e.URL, err = address(p, own); err != nil {
		return e, err
	}
	if e.Route, err = s.route(e.URL.Scheme); err != nil {
		return e, err
	}
	host := strings.TrimSuffix(strings.ToLower(e.URL.Hostname()), ".")
	if _, pinned := e.Route.Pins[host]; pinned && e.URL.Scheme != "https" {
		return e, usage("%s: %s has pins, which plain http cannot check\nUse an https:// base_url.", s.layers.top("pins").Origin, host)
	}
	e.AuthHeader, e.AWSScope = cmp.Or(get[string](own, "auth_header"), p.AuthHeader, "Authorization"), p.AWSScope
	e.Headers = map[string]vault.Secret{}
	for name, value := range get[map[string]string](own, "headers") {
		e.Headers[name] = vault.NewSecret(value, own.top("headers").Origin)
	}
	return s.withKey(ctx, e, p, own)
}

func address(p wire.Preset, own layers) (url.URL, error) {
	base, err := wire.BaseURL(cmp.Or(get[string](own, "base_url"), p.BaseURL))
	if err != nil || p.Fault != "" {
		return url.URL{}, usage("%.2000s", p.Fault)
	}
	if suffix := own.url("request_path"); suffix != nil {
		p.Path, base.RawQuery = suffix.EscapedPath(), strings.Trim(base.RawQuery+"&"+suffix.RawQuery, "&")
	}
	base.Path = cmp.Or(base.Path, "/")
	return *base.JoinPath(p.Path), nil
}

// keyVariable is the key in the environment, which a key_command overrides.
func (s Settings) keyVariable(p wire.Preset, own layers) vault.Secret {
	env, variable := s.stack.env, cmp.Or(get[string](own, "key_env"), p.KeyEnv)
	if own.top("key_command").Value != nil {
		return vault.NewSecret("", "key_command")
	}
	if p.AWSScope != "" && variable == p.KeyEnv && env.get(variable) == "" && env.get("AWS_ACCESS_KEY_ID") != "" && env.get(awsSecret) != "" {
		key, _ := json.Marshal(egress.AWSKey{AccessKeyID: env.get("AWS_ACCESS_KEY_ID"), SecretAccessKey: env.get(awsSecret), SessionToken: env.get(awsToken)})
		return vault.NewSecret(string(key), awsSecret)
	}
	return vault.NewSecret(env.get(variable), variable)
}

func (s Settings) withKey(ctx context.Context, e egress.Endpoint, p wire.Preset, own layers) (_ egress.Endpoint, err error) {
	named, variable := get[string](own, "key_env"), s.keyVariable(p, own)
	question := keyQuestion{Provider: p.Name, Origin: e.URL.Scheme + "://" + e.URL.Host, Command: get[[]string](own, "key_command")}
	if e.Key = variable; variable.Empty() {
		e.Renew = func(ctx context.Context, stale bool) (vault.Secret, time.Time, error) {
			question.Stale = stale
			answer, err := s.askHelper(ctx, question)
			return vault.NewSecret(answer.Key, cmp.Or(answer.Source, variable.Source())), answer.Expires, err
		}
		if e.Key, e.Expires, err = e.Renew(ctx, false); err != nil {
			return e, err
		}
	}
	switch {
	case e.Key.Empty() && named != strings.ToUpper(named):
		// It may be the key itself, so it is not repeated.
		return e, usage("%s: the variable that key_env names is not set\nkey_env takes a variable's name, not the key.", own.top("key_env").Origin)
	case e.Key.Empty() && (named != "" || p.Model != "" || p.Cloud):
		return e, usage("no key for %s: %s is not set\nExport it, store a key with `bulkhead login`, or set key_env or key_command.", p.Name, variable.Source())
	case !variable.Empty() && strings.ContainsFunc(e.Key.Reveal(), func(c rune) bool { return c < ' ' || c > '~' }):
		return e, usage("%s has a line break or another character that no key has\nCopy the key again.", variable.Source())
	}
	return e, nil
}
