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
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

const awsSecret = "AWS_SECRET_ACCESS_KEY"

// Model says which model to ask for a use, such as "main", and where. It may run the key helper. Show the endpoint's Warnings.
func (s Settings) Model(ctx context.Context, use string) (wire.Model, egress.Endpoint, error) {
	accounts, request := s.Accounts, *s.request
	if accounts.Unnamed {
		stored, _ := s.askHelper(ctx, keyQuestion{}) // failing, it has none to offer
		request.Stored = stored.Provider
	}
	if request.Stored != "" {
		again, err := read(s.stack.program, request, s.stack.env)
		if err != nil {
			return wire.Model{}, egress.Endpoint{}, err
		}
		accounts = again.Values.Accounts
	}
	a := accounts.Models[use]
	e, err := s.keyed(ctx, a)
	if err == nil {
		e.Route, err = s.route(e.URL.Scheme)
	}
	return a.Model, e, err
}

// keyed finds an account's key.
func (s Settings) keyed(ctx context.Context, a resolved.Account) (e egress.Endpoint, err error) {
	to, err := url.Parse(a.URL)
	if a.Fault != "" || err != nil || to.Host == "" {
		return e, usage("%.2000s", a.Fault)
	}
	variable := s.keyVariable(a)
	e = egress.Endpoint{URL: *to, Key: variable, AuthHeader: a.Header, AWSScope: a.AWSScope, Headers: map[string]vault.Secret{}}
	for name, value := range as[map[string]string](a.Headers) {
		e.Headers[name] = vault.NewSecret(value, a.Headers.Origin)
	}
	if variable.Empty() && a.Stored {
		e.Renew = func(ctx context.Context, stale bool) (vault.Secret, time.Time, error) {
			answer, err := s.askHelper(ctx, keyQuestion{Provider: a.Name, Origin: to.Scheme + "://" + to.Host, Command: a.KeyCommand, Stale: stale})
			return vault.NewSecret(answer.Key, cmp.Or(answer.Source, variable.Source())), answer.Expires, err
		}
		e.Key, e.Expires, err = e.Renew(ctx, false)
	}
	if err == nil && e.Key.Empty() && a.Missing != "" {
		err = usage("%.2000s", a.Missing)
	} else if strings.ContainsFunc(variable.Reveal(), func(c rune) bool { return c < ' ' || c > '~' && a.User == "" }) {
		err = usage("%s has a line break or another character that no key has\nCopy the key again.", variable.Source())
	}
	return e, err
}

// keyVariable is the key in the environment, which a key_command overrides.
func (s Settings) keyVariable(a resolved.Account) vault.Secret {
	env := s.stack.env
	if a.KeyCommand != nil {
		return vault.NewSecret("", a.KeyEnv)
	}
	if a.AWSKeys && env.get(a.KeyEnv) == "" && env.get("AWS_ACCESS_KEY_ID") != "" && env.get(awsSecret) != "" {
		key, _ := json.Marshal(egress.AWSKey{AccessKeyID: env.get("AWS_ACCESS_KEY_ID"), SecretAccessKey: env.get(awsSecret), SessionToken: env.get("AWS_SESSION_TOKEN")})
		return vault.NewSecret(string(key), awsSecret)
	}
	return vault.NewSecret(env.get(a.KeyEnv), a.KeyEnv)
}
