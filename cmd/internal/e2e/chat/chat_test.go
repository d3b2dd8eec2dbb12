package chat_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/chattest"
)

func TestOnlyPairedUsersAreHeardAndTheirAnswersStayText(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.start("--debug")
		s.logs("msg=connected")
		s.service.Say(ada, "not yet paired")
		s.pair(ada)
		s.service.Say(eve, "a stranger")
		s.service.SayIn(map[string]string{"telegram": "-100", "discord": "77"}[s.service.Name], ada, "in a group")

		s.service.Fail(chattest.Send, chattest.Failure{Status: http.StatusTooManyRequests, Wait: 300 * time.Millisecond}, chattest.Failure{Status: http.StatusBadGateway})
		prompt := "@everyone **bold** https://example.com/x /stop <RLO> " + strings.Repeat("😀", 2100) + " the end"
		s.ask(ada, prompt, "the end")
		var whole string
		parts := s.service.Messages(s.service.Chat(ada))[1:]
		for _, m := range parts {
			if whole += m.Text; m.Effects != nil {
				s.Errorf("the service found %q", m.Effects)
			}
		}
		if !strings.Contains(whole, `answer 1: @everyone **bold** https://example.com/x /stop \u202e`) || strings.Count(whole, "😀") != 2100 || len(parts) < 2 {
			s.Errorf("%d messages show %.300q", len(parts), whole)
		}
		if !slices.Equal(s.heard(), []string{prompt}) || s.service.Messages(s.service.Chat(eve)) != nil {
			s.Errorf("the model heard %.100q, and the stranger %v", s.heard(), s.service.Messages(s.service.Chat(eve)))
		}

		if list := s.run("chat", "list"); !strings.Contains(list, s.service.Name+":"+ada) || !strings.Contains(list, s.user.Workspace) {
			s.Error(list)
		}
		s.run("chat", "unpair", s.service.Name+":"+ada)
		s.service.Say(ada, "no longer paired")
		s.pair(eve)
		if s.stop(); len(s.model.Requests()) != 1 {
			s.Errorf("the model heard %.100q", s.heard())
		}
	}, chattest.TLS)
}

func TestAnAnswerIsEditedInPlace(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.start()
		s.pair(ada, "--profile", "write")
		early := s.ask(ada, `bash {"command":"until test -e go; do sleep 0.05; done; echo through"}`, "• bash until")
		s.service.Fail(chattest.Edit, chattest.Failure{Status: http.StatusTooManyRequests, Wait: 300 * time.Millisecond})
		s.user.Write("go", "")
		if late := s.shown(ada, "result of 1: through"); late.ID != early.ID || !strings.HasPrefix(late.Text, early.Text) {
			s.Errorf("%+v became %+v", early, late)
		}
		s.stop()
	})
}

func TestOnlyTheAskingUserPressesAButtonOnce(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.start()
		s.pair(ada)
		s.pair(eve)
		card := s.card(ada, `bash {"command":"echo ran >> log #\u202e @here"}`, `│ echo ran >> log #\u202e @here`)
		if s.presses(eve, card, "Allow once") || s.presses("99", card, "Allow once") || s.user.Exists("log") {
			s.Fatal("another user's press was taken")
		}
		if !s.presses(ada, card, "Allow once") || s.presses(ada, card, "No") {
			s.Fatal("the first press must count, and no other")
		}
		s.shown(ada, "result of 1")
		if closed := s.shown(ada, "→ Allowed once."); closed.ID != card.ID || closed.Buttons != nil || closed.Effects != nil {
			s.Errorf("the card is now %+v", closed)
		}
		second := s.card(ada, `bash {"command":"touch second"}`, "touch second")
		if s.presses(ada, card, "Allow once") {
			s.Error("an old button answered a new question")
		}
		s.run("chat", "unpair", s.service.Name+":"+ada)
		if s.presses(ada, second, "Allow once") {
			s.Error("a press was taken after the pairing's end")
		}
		s.logs("stop=interrupted")
		if s.stop(); s.user.Read("log") != "ran\n" || s.user.Exists("second") {
			s.Errorf("the log has %q", s.user.Read("log"))
		}
	})
}

func TestACallIsShownWholeOrCannotBeApproved(t *testing.T) {
	t.Parallel()
	s := newScene(t, &chattest.NewDiscord(t).Server)
	s.start()
	s.pair(ada)
	write := func(name string, lines int) string {
		return fmt.Sprintf(`write {"path":%q,"content":"%sthe last line\n"}`, name, strings.Repeat(`a line of the file\n`, lines))
	}
	s.ask(ada, write("long", 1500), "too long to be shown whole")
	card := s.card(ada, write("short", 120), "+the last line")
	var whole string
	for _, m := range s.service.Messages(s.service.Chat(ada)) {
		if whole += m.Text; m.Buttons != nil && m.ID != card.ID {
			t.Errorf("%.80q has buttons", m.Text)
		}
	}
	if n := strings.Count(whole, "│ +a line of the file\n"); n != 120 || !strings.HasPrefix(card.Text, "Part 2 of 2") || !s.presses(ada, card, "Allow once") {
		t.Fatalf("%d lines are shown, ending in %.40q", n, card.Text)
	}
	if s.shown(ada, "result of 2"); s.user.Exists("long") || !s.user.Exists("short") {
		t.Error("only the call that was shown may run")
	}
	s.stop()
}

func TestCommandsAndQuestions(t *testing.T) {
	t.Parallel()
	s := newScene(t, &chattest.NewDiscord(t).Server)
	s.start()
	s.pair(ada)
	if help := s.ask(ada, "/help", "/stop"); !strings.Contains(help.Text, "/compact") {
		t.Error(help.Text)
	}
	s.ask(ada, "/profile write", "beyond yours")
	s.ask(ada, "", "Only text")
	s.card(ada, `ask_user {"question":"Which?","options":["red","blue"]}`, "[2] blue")
	if m := s.ask(ada, "green", "result of 1"); !strings.Contains(m.Text, "green") {
		t.Error(m.Text)
	}
	s.card(ada, `bash {"command":"touch never"}`, "touch never")
	s.ask(ada, "yes", "That was not run")
	s.service.Say(ada, "/stop")
	s.service.Say(ada, "/new") // before the turn has ended
	s.shown(ada, "Stopped: interrupted")
	if s.ask(ada, "afresh", "answer 1: afresh"); s.user.Exists("never") {
		t.Error("it ran without a press")
	}
	s.stop()
}

// kill ends the innermost of the server's processes that has the word in its command line.
func (s *scene) kill(word string) {
	s.Helper()
	for _, p := range slices.Backward(s.server.Tree()) {
		if slices.ContainsFunc(p.Args, func(arg string) bool { return filepath.Base(arg) == word }) {
			if process, err := os.FindProcess(p.PID); err == nil && process.Kill() == nil {
				return
			}
		}
	}
	s.Fatalf("no process is %q", word)
}

func TestAJobReportsToAChat(t *testing.T) {
	onBoth(t, func(s *scene) {
		group := map[string]string{"telegram": "-100", "discord": "77"}[s.service.Name]
		s.run("cron", "add", "nightly", "@every 1s", "tell @everyone", "--report", s.service.Name+":"+group)
		s.start()
		report := s.service.Await(group, "the report", func(chattest.Message) bool { return true })
		if s.stop(); !strings.HasPrefix(report.Text, "Job nightly: done") || !strings.HasSuffix(report.Text, "answer 1: tell @everyone") || report.Effects != nil {
			s.Errorf("%+v", report)
		}
		s.run("audit", "verify")
	})
}

func TestATokenThatIsPastedIntoAPromptIsKeptNowhere(t *testing.T) {
	t.Parallel()
	s := newScene(t, &chattest.NewTelegram(t).Server)
	s.start()
	s.pair(ada)
	s.ask(ada, "it is "+s.service.Token, "answer 1: it is [redacted]")
	s.stop()
}

func TestOnlyTheLatestLedgersOfTheWorkersAreKept(t *testing.T) {
	t.Parallel()
	s := newScene(t, &chattest.NewTelegram(t).Server)
	s.run(append([]string{"run", "hello"}, scripted.Messages.Flags(s.model.URL)...)...)
	other := s.user.Ledgers()[0]
	s.start()
	s.logs("msg=connected")
	s.stop()
	own := slices.DeleteFunc(s.user.Ledgers(), func(path string) bool { return path == other })[0]
	for n := range 40 {
		s.user.Write(filepath.Join(own, fmt.Sprintf("../../20200101-0000%02d-aaaaaa/ledger.jsonl", n)), s.user.Read(own))
	}
	s.start()
	s.logs("msg=connected")
	if s.stop(); len(s.user.Ledgers()) != 1+30 || !slices.Contains(s.user.Ledgers(), other) {
		t.Errorf("%q are left", s.user.Ledgers())
	}
}

func TestNoMessageIsRunTwice(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.start()
		s.pair(ada, "--profile", "write")
		s.ask(ada, "one", "answer 1: one")
		s.service.Redeliver()
		s.service.Drop()
		s.ask(ada, "two", "answer 2: two")

		s.kill("chat__" + s.service.Name)
		s.service.Redeliver()
		const slow = `bash {"command":"echo ran >> log; sleep 600"}`
		s.service.Say(ada, slow)
		harness.Eventually(s, "the command", func() bool { return s.user.Exists("log") })

		left := s.server.Tree()
		_ = s.server.Cmd.Process.Kill()
		s.server.Wait()
		harness.Eventually(s, "the end of its processes", func() bool { return !slices.ContainsFunc(left, proctree.Process.Alive) })
		s.service.Redeliver()
		s.service.Say(ada, "while it was down")
		s.start()
		s.shown(ada, "The server stopped")
		s.shown(ada, "answer 4: while it was down")
		if s.stop(); !slices.Equal(s.heard(), []string{"one", "two", slow, "while it was down"}) || s.user.Read("log") != "ran\n" {
			s.Errorf("the model heard %q, and the log has %q", s.heard(), s.user.Read("log"))
		}
	})
}

func TestARejectedTokenIsOneClearError(t *testing.T) {
	t.Parallel()
	telegram, discord := chattest.NewTelegram(t), chattest.NewDiscord(t)
	s := newScene(t, &telegram.Server, table(&discord.Server))
	telegram.Fail(chattest.Listen, chattest.Failure{Status: http.StatusBadGateway}) // whose text has the token
	discord.Revoke()
	s.start("--debug")
	s.logs(`Discord rejected the token (401: Unauthorized)\nPut the bot's token in DISCORD_BOT_TOKEN`)
	s.logs("status 502")

	// The other service goes on, also with a new supervisor.
	telegram.AwaitCount(chattest.Listen, 2)
	s.kill("bulkhead-supervisor")
	s.logs("the supervisor ended")
	s.pair(ada, "telegram")
	telegram.Revoke()
	telegram.EndPoll()
	s.logs("Telegram rejected the token")
	if s.stop(); telegram.Count(chattest.Unauthorized) != 1 || discord.Count(chattest.Any) != 1 {
		t.Errorf("the tokens were tried %d and %d times", telegram.Count(chattest.Unauthorized), discord.Count(chattest.Any))
	}
}

// Discord says where its gateway is, so a server can send the worker to another.
func TestAWorkerReachesOnlyItsOwnService(t *testing.T) {
	t.Parallel()
	own, other := chattest.NewDiscord(t), chattest.NewDiscord(t)
	own.SendTo(other.URL)
	host := strings.TrimPrefix(other.URL, "http://")
	s := newScene(t, &own.Server, fmt.Sprintf("allow_host = [%q]", host))
	s.user.Write(".bulkhead/config.toml", table(&other.Server))
	s.start("--allow-host", host)
	refusal := "refused a connection to " + host + ": it is not among the hosts in the settings of chat__discord"
	harness.Eventually(t, "the worker to try", func() bool { return strings.Contains(s.log(), refusal) || other.Count(chattest.Any) > 0 })
	if s.stop(); other.Count(chattest.Any) != 0 {
		t.Fatal("the other server was reached")
	}

	s.user.Settings(table(&own.Server) + fmt.Sprintf("hosts = [%q]", host))
	s.start()
	other.AwaitCount(chattest.Identify, 1)
	s.stop()
}

func TestSessionsCannotHaveTheTokenOrThePairings(t *testing.T) {
	t.Parallel()
	s := newScene(t, &chattest.NewTelegram(t).Server)
	s.user.Env = append(s.user.Env, "PLAIN=visible")
	if out := s.run("exec", "--allow-env", "PLAIN", "--", "printenv", "PLAIN"); out != "visible\n" {
		t.Errorf("the control printed %q", out)
	}
	if r := s.user.Run("exec", "--allow-env", "TELEGRAM_BOT_TOKEN", "--", "printenv", "TELEGRAM_BOT_TOKEN"); r.Code == 0 || strings.Contains(r.String(), s.service.Token) {
		t.Error(r)
	}
	s.run("chat", "pair")
	file := filepath.Join(s.user.Home, ".local/state/bulkhead/chat/pairings.json")
	before := s.user.Read(file)
	r := s.user.Run("exec", "--workspace", s.user.Home, "--", "sh", "-c", `echo x > control; cat "$0"; echo x > "$0"`, file)
	if s.user.Read(file) != before || strings.Contains(r.Stdout, "sha256") || s.user.Read(filepath.Join(s.user.Home, "control")) != "x\n" {
		t.Error(r)
	}
	if doctor := s.user.Run("doctor").Stdout; !strings.Contains(doctor, "holds the value of TELEGRAM_BOT_TOKEN") {
		t.Error(doctor)
	}
	for _, args := range [][]string{{"pair", "discord"}, {"pair", "slack"}, {"pair", "--allow-write", "/"}, {"pair", "--profile", "all"}, {"pair", "--max-cost", "NaN"}, {"unpair", "telegram:1"}} {
		if r := s.user.Run(append([]string{"chat"}, args...)...); r.Code != 2 || r.Stdout != "" {
			t.Errorf("%q: %s", args, r)
		}
	}
	if s.run("config", "unset", "chat"); s.user.Run("chat", "pair").Code != 2 {
		t.Error("a code was made with no service set up")
	}
}

func TestAJobThatIsCutShortIsReportedToItsChat(t *testing.T) {
	t.Parallel()
	for outcome, signal := range map[string]os.Signal{"interrupted": os.Interrupt, "lost": os.Kill} {
		t.Run(outcome, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, &chattest.NewTelegram(t).Server)
			s.model = harness.Model(t, func(*scripted.Request) scripted.Reply { return scripted.Reply{Text: "So far", Fault: scripted.Stall} })
			s.run("cron", "add", "nightly", "@every 1s", "work", "--report", "telegram:-100")
			s.start()
			harness.Eventually(t, "the job to ask its model", func() bool { return len(s.model.Requests()) > 0 })
			_ = s.server.Cmd.Process.Signal(signal)
			if s.server.Wait(); signal == os.Kill {
				s.start()
			}
			s.service.Await("-100", "the report", func(m chattest.Message) bool { return strings.HasPrefix(m.Text, "Job nightly: "+outcome) })
		})
	}
}
