package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/workers/catalog/bots"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/hosts"
)

// chatDefaults has the hosts that go with a service's own address. Discord names a gateway under discord.gg for each connection.
func chatDefaults(service bots.Service) bots.Settings {
	if service == bots.Discord {
		return bots.Settings{URL: "https://discord.com", TokenEnv: "DISCORD_BOT_TOKEN", Hosts: []string{"*.discord.gg:443"}}
	}
	return bots.Settings{URL: "https://api.telegram.org", TokenEnv: "TELEGRAM_BOT_TOKEN"}
}

// chats reads [chat], and fills in the defaults.
func chats(raw any, at place) (any, error) {
	entries, ok := raw.(map[string]any)
	if !ok {
		return nil, errors.New("each service is a table in the settings file, headed [chat.telegram] or [chat.discord]")
	}
	all := map[bots.Service]bots.Settings{}
	for given, entry := range entries {
		service := bots.Service(strings.ToLower(given))
		if _, twice := all[service]; twice {
			return nil, fmt.Errorf("%s is set twice", service)
		} else if !slices.Contains(bots.Services(), service) {
			return nil, fmt.Errorf("%.40q is unknown\nUse [chat.telegram] or [chat.discord].", given)
		}
		var err error
		if all[service], err = chatService(service, entry, at); err != nil {
			return nil, fmt.Errorf("%s: %w", service, err)
		}
	}
	if all[bots.Telegram].TokenEnv == all[bots.Discord].TokenEnv && len(all) > 0 {
		return nil, errors.New("each service needs a token_env of its own")
	}
	return all, nil
}

func chatService(service bots.Service, raw any, at place) (s bots.Settings, err error) {
	fields, ok := raw.(map[string]any)
	if !ok {
		return s, fmt.Errorf("it must be a table, headed [chat.%s]", service)
	}
	parsers := map[string]parser{"url": text(chatURL), "token_env": text(secretName), "hosts": list(text(plainHostRule))}
	values := map[string]any{}
	for given, field := range fields {
		switch key := strings.ToLower(given); {
		case isKey(key):
			return s, errors.New("a token is not kept in settings\nPut it in a variable, and name that with token_env.")
		case parsers[key] == nil:
			return s, fmt.Errorf("unknown key %.64q\nUse one of: token_env, url, hosts.", given)
		case values[key] != nil:
			return s, fmt.Errorf("%s is set twice", key)
		default:
			if values[key], err = parsers[key](field, at); err != nil {
				return s, fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	encoded, _ := json.Marshal(values) // each is of its field's type
	err = json.Unmarshal(encoded, &s)
	usual := chatDefaults(service)
	if s.URL, s.TokenEnv = cmp.Or(s.URL, usual.URL), cmp.Or(s.TokenEnv, usual.TokenEnv); s.URL == usual.URL && s.Hosts == nil {
		s.Hosts = usual.Hosts
	}
	return s, err
}

func chatURL(s string) (string, error) {
	to, err := BaseURL(s)
	if err != nil || len(s) > 2048 || strings.Contains(s, "?") {
		return "", errors.New("it must be an https:// address, with no user, password or query")
	}
	host, err := hosts.HostOf(to)
	if err == nil && to.Scheme != "https" && !host.Local() {
		err = errors.New("the token would travel unencrypted\nUse https://, or a server on this machine's loopback.")
	}
	return strings.TrimRight(to.String(), "/"), err
}

// Chats has the services that the user has set up. Only the user's own file can name one.
func Chats(own Layers) map[bots.Service]bots.Settings {
	return as[map[bots.Service]bots.Settings](own.File["chat"])
}

// ChatHosts lists all that a service's worker may reach.
func ChatHosts(s bots.Settings) []string {
	to, _ := url.Parse(s.URL) // it was checked
	host, _ := hosts.HostOf(to)
	return append([]string{host.String()}, s.Hosts...)
}

// addChats makes the tokens secrets of every session. Only a supervisor that asks for them gets the workers, and it gets no other extension.
func addChats(own Layers, layers []Layer, in resolved.Request, v *resolved.Values) error {
	flags, _ := relayed.Unpack[relayed.Flags](in.Flags) // they were read before
	if flags.Chats {
		v.Extensions, v.Named, v.Written = nil, nil, nil
	}
	all := Chats(own)
	for _, service := range bots.Services() {
		s, set := all[service]
		if !set {
			continue
		}
		if holdsModelKey(s.TokenEnv, layers, v.Accounts) {
			return fmt.Errorf("%s: bad chat: %s: %s holds a model's key, which stays in the supervisor\nPut the bot's token in another variable.", own.File["chat"].Origin, service, s.TokenEnv)
		}
		if v.Accounts.KeyVariables = append(v.Accounts.KeyVariables, s.TokenEnv); flags.Chats {
			setup, _ := json.Marshal(s) // it is only text
			v.Extensions = append(v.Extensions, resolved.Extension{
				Row:     policy.Row{Worker: service.Worker(), Effects: policy.Net, Extras: policy.Named | policy.Here},
				Effects: policy.Net, Hosts: ChatHosts(s), Secrets: []string{s.TokenEnv}, Pin: pinFile(in, service.Worker()), Setup: setup,
			})
		}
	}
	return nil
}
