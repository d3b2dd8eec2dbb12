// Package chat_test runs `bulkhead serve` against local stand-ins for Telegram and Discord.
package chat_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/chattest"
)

func TestMain(m *testing.M) { harness.Main(m) }

const ada, eve = "11", "66"

// scene is a user, their server, and one service.
type scene struct {
	*testing.T
	user    *harness.User
	service *chattest.Server
	model   *scripted.Server
	server  *harness.Running
}

// obey is a model that makes the call in a prompt of the form "TOOL {ARGS}", and otherwise repeats the prompt.
func obey(r *scripted.Request) scripted.Reply {
	prompt := r.Prompts[len(r.Prompts)-1]
	tool, args, isCall := strings.Cut(prompt, " {")
	switch last := r.Last(); {
	case !isCall:
		return scripted.Say(fmt.Sprintf("answer %d: %s", len(r.Prompts), strings.ReplaceAll(prompt, "<RLO>", "\u202e")))
	case last.Args != "{"+args:
		return scripted.Do(scripted.Call{Name: tool, Args: "{" + args})
	default:
		return scripted.Say("result of " + fmt.Sprint(len(r.Prompts)) + ": " + last.Result)
	}
}

func newScene(t *testing.T, service *chattest.Server, settings ...string) *scene {
	s := &scene{T: t, user: harness.New(t), service: service, model: harness.Model(t, obey)}
	s.user.Env = append(s.user.Env, "TELEGRAM_BOT_TOKEN="+chattest.TelegramToken, "DISCORD_BOT_TOKEN="+chattest.DiscordToken)
	if service.CA != "" {
		settings = append(settings, fmt.Sprintf("ca_file = %q", s.user.Write(filepath.Join(s.user.Home, "ca.pem"), service.CA)))
	}
	s.user.Settings(strings.Join(settings, "\n") + "\n" + table(service))
	return s
}

func table(service *chattest.Server) string {
	return fmt.Sprintf("[chat.%s]\nurl = %q\n", service.Name, service.URL)
}

func onBoth(t *testing.T, test func(*scene), options ...chattest.Option) {
	t.Parallel()
	t.Run("telegram", func(t *testing.T) { t.Parallel(); test(newScene(t, &chattest.NewTelegram(t, options...).Server)) })
	t.Run("discord", func(t *testing.T) { t.Parallel(); test(newScene(t, &chattest.NewDiscord(t, options...).Server)) })
}

func (s *scene) start(flags ...string) {
	server := s.user.Start(slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, scripted.Messages.Flags(s.model.URL), flags)...)
	s.server = server
	s.Cleanup(func() {
		if _, log := server.Output(); s.Failed() {
			s.Log(log)
		}
	})
}

// stop also checks that no token is in the log, or in anything that Bulkhead keeps.
func (s *scene) stop() {
	s.Helper()
	_ = s.server.Cmd.Process.Signal(os.Interrupt)
	kept := map[string]string{"the log": s.server.Wait().String()}
	_ = filepath.WalkDir(s.user.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			kept[path] = string(content)
		}
		return nil
	})
	for where, content := range kept {
		if strings.Contains(content, s.service.Token[len(s.service.Token)-12:]) {
			s.Errorf("the token is in %s", where)
		}
	}
}

func (s *scene) log() string {
	_, log := s.server.Output()
	return log
}

func (s *scene) logs(text string) {
	s.Helper()
	harness.Eventually(s, "the log to have "+text, func() bool { return strings.Contains(s.log(), text) })
}

func (s *scene) run(args ...string) string {
	s.Helper()
	r := s.user.Run(args...)
	if r.Code != 0 {
		s.Fatalf("%q: %s", args, r)
	}
	return r.Stdout
}

func (s *scene) pair(user string, flags ...string) {
	s.Helper()
	line := s.run(append([]string{"chat", "pair"}, flags...)...)
	s.logs("msg=connected")
	s.ask(user, line, "Paired with "+s.user.Workspace)
}

func (s *scene) shown(user, text string) chattest.Message {
	s.Helper()
	return s.service.Await(s.service.Chat(user), text, func(m chattest.Message) bool { return strings.Contains(m.Text, text) })
}

func (s *scene) ask(user, text, want string) chattest.Message {
	s.Helper()
	s.service.Say(user, text)
	return s.shown(user, want)
}

// card sends a prompt, and returns the message with buttons that has this text.
func (s *scene) card(user, prompt, text string) chattest.Message {
	s.Helper()
	s.service.Say(user, prompt)
	return s.service.Await(s.service.Chat(user), "buttons under "+text, func(m chattest.Message) bool {
		return m.Buttons != nil && strings.Contains(m.Text, text)
	})
}

// presses reports whether the press was taken.
func (s *scene) presses(user string, m chattest.Message, label string) bool {
	s.Helper()
	return s.service.AwaitAck(s.service.Press(user, m, label)) == ""
}

// heard is the prompts of the model's latest request.
func (s *scene) heard() []string {
	requests := s.model.Requests()
	return requests[len(requests)-1].Prompts
}
