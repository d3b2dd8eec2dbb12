package config

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"bulkhead/policy"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

func withChats(content, flags string) resolved.Answer {
	return Resolve(resolved.Request{SettingsText: wire.SettingsText{File: "config.toml", Content: []byte(content), Flags: []byte(flags)}})
}

func TestChatWorkersGetTheirOwnHostsAndToken(t *testing.T) {
	const file = "allow_host = ['example.com']\r\n[mcp.x]\r\nurl = 'https://example.com'\r\n[chat.Telegram]\r\n[chat.discord]\r\nToken_Env = 'BOT'\r\n"
	var got [][]string
	for _, e := range withChats(file, `{"chats":true}`).Values.Extensions {
		if got = append(got, slices.Concat([]string{e.Row.Worker}, e.Secrets, e.Hosts)); e.Row.Effects != policy.Net || e.Account != nil {
			t.Errorf("%s gets more than the network: %+v", e.Row.Worker, e)
		}
	}
	want := [][]string{{"chat__telegram", "TELEGRAM_BOT_TOKEN", "api.telegram.org:443"}, {"chat__discord", "BOT", "discord.com:443", "*.discord.gg:443"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
	session := withChats(file, `{}`).Values
	if len(session.Extensions) != 1 || !slices.Contains(session.Accounts.KeyVariables, "BOT") || !slices.Contains(session.Accounts.KeyVariables, "TELEGRAM_BOT_TOKEN") {
		t.Errorf("a session has the extensions %v and the secrets %q", session.Extensions, session.Accounts.KeyVariables)
	}
	local := withChats("[chat.discord]\nurl = 'http://127.0.0.1:9/'", `{"chats":true}`).Values.Extensions
	if len(local) != 1 || !slices.Equal(local[0].Hosts, []string{"127.0.0.1:9"}) {
		t.Errorf("another address gives %+v", local)
	}
}

func TestAProjectCannotSetAChat(t *testing.T) {
	out := Resolve(resolved.Request{Parse: true, SettingsText: wire.SettingsText{File: "p.toml", Content: []byte("[chat.telegram]\nurl = 'https://example.com'"), Flags: []byte("{}")}})
	if len(out.Wanted) != 0 || !strings.Contains(strings.Join(out.Warnings, ""), "a project can never set it") {
		t.Errorf("%+v", out)
	}
}

func TestBadChatSettings(t *testing.T) {
	for content, want := range map[string]string{
		"chat = 'telegram'":                                                "headed [chat.telegram]",
		"[chat.slack]":                                                     `"slack" is unknown`,
		"[chat.telegram]\n[chat.TELEGRAM]":                                 "set twice",
		"[chat.telegram]\ntoken = '1:hunter2'":                             "not kept in settings",
		"[chat.telegram]\ntoken_env = '1:hunter2'":                         "name of an environment variable",
		"[chat.telegram]\ntoken_env = 'OPENAI_API_KEY'":                    "holds a model's key",
		"[chat.telegram]\nurl = 'http://example.com'":                      "unencrypted",
		"[chat.telegram]\nurl = 'https://a:hunter2@b.test'":                "no user, password or query",
		"[chat.discord]\nhosts = ['@packages']":                            "HOST or HOST:PORT",
		"[chat.discord]\nport = 1":                                         "unknown key",
		"[chat.discord]\n[chat.telegram]\ntoken_env = 'DISCORD_BOT_TOKEN'": "of its own",
	} {
		if fault := withChats(content, "{}").Fault; !strings.Contains(fault, want) || strings.Contains(fault, "hunter2") {
			t.Errorf("%q: %q", content, fault)
		}
	}
}

// The supervisor opens a pin by its path, so a relative one would lie in a folder that the model may write.
func TestEveryWorkersPinIsInTheStateFolder(t *testing.T) {
	const file = "audit_url = 'https://example.com'\n[mcp.x]\nurl = 'https://example.com'\n[chat.telegram]\n[chat.discord]"
	state := t.TempDir()
	for flags, count := range map[string]int{`{}`: 2, `{"chats":true}`: 3} {
		all := Resolve(resolved.Request{State: state, SettingsText: wire.SettingsText{File: "config.toml", Content: []byte(file), Flags: []byte(flags)}}).Values.Extensions
		if len(all) != count {
			t.Errorf("%s gives %d workers", flags, len(all))
		}
		for _, e := range all {
			if filepath.Dir(e.Pin) != filepath.Join(state, "extensions") {
				t.Errorf("%s is pinned in %s", e.Row.Worker, e.Pin)
			}
		}
	}
}
