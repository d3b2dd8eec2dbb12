package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"

	"bulkhead/policy"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/catalog/trail"
	"bulkhead/workers/sdk/hosts"
	"bulkhead/workers/sdk/wire"
)

// Audit says what these layers want done with ledgers.
func Audit(layers []Layer) trail.Settings {
	s := trail.Settings{RetentionDays: value[int](layers, "retention_days")}
	if address := Text(layers, "audit_url"); address != "" {
		s.URL, s.Content = endingIn(address, "/v1/logs"), value[bool](layers, "audit_content")
	}
	return s
}

// collectorURL takes no query, which might hold a token and would be shown.
func collectorURL(s string) (string, error) {
	if to, err := BaseURL(s); err != nil || to.RawQuery != "" {
		return "", errors.New("it must be the address of an OTLP/HTTP collector, such as https://otel.example.com:4318, with no user, password or query\nPut a key in a variable, and name that with audit_key_env.")
	}
	return s, nil
}

// addAudit gives the exporting worker the collector's address as its one credential, and no host rule.
// No mode withholds it, since it does nothing for the model.
func addAudit(p *Policy, layers []Layer, in resolved.Request, v *resolved.Values) error {
	s, variable := Audit(layers), Text(layers, "audit_key_env")
	if p != nil && as[bool](p.caps["require_audit_export"]) {
		s.RequiredBy = p.name()
	}
	if s != (trail.Settings{}) {
		v.Audit = relayed.Pack(s)
	}
	if variable != "" {
		if holdsModelKey(variable, layers, v.Accounts) {
			return fmt.Errorf("%s: bad audit_key_env: %s holds a model's key\nGive the collector a key of its own, in another variable.", top(layers, "audit_key_env").Origin, variable)
		}
		v.Accounts.KeyVariables = append(v.Accounts.KeyVariables, variable)
	}
	if s.URL == "" {
		return nil
	}
	to, _ := url.Parse(s.URL) // it was checked
	host, _ := hosts.HostOf(to)
	if p != nil && p.fixed["audit_url"].Value == nil && !p.reachesURL(s.URL) {
		return fmt.Errorf("%s does not allow connections to %s, which audit_url names", p.name(), host)
	} else if to.Scheme != "https" && !host.Local() {
		v.Notes = append(v.Notes, "audit events go to "+host.String()+" unencrypted\nAnyone on the way can read them, and their key. Use an https:// audit_url.")
	}
	account := resolved.Account{Name: wire.Exporter, URL: s.URL}
	if variable != "" {
		account.KeyEnv, account.Header = variable, cmp.Or(Text(layers, "audit_auth_header"), "Authorization")
		account.Missing = "the variable that audit_key_env names is not set\nExport it. In the settings, audit_key_env takes its name, not the key."
	}
	if account.Header == "Authorization" {
		account.Prefix = "Bearer"
	}
	v.Extensions = append(v.Extensions, resolved.Extension{
		Row: policy.Row{Worker: wire.Exporter, Effects: policy.Net, Extras: policy.Named | policy.Here}, Account: &account, Pin: pinFile(in, wire.Exporter), Setup: v.Audit,
	})
	return nil
}
