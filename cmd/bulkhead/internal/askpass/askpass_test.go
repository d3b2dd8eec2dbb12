package askpass

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestOnlySSHsOwnQuestionsAboutKeysAreEchoed(t *testing.T) {
	for _, c := range []struct {
		text, hint string
		want       Kind
	}{
		{"The authenticity of host 'box' can't be established.\nAre you sure you want to continue connecting (yes/no/[fingerprint])? ", "", Plain},
		{"Please type 'yes', 'no' or the fingerprint: ", "", Plain},
		{"Enter passphrase for key '/k': ", "", Secret},
		{"me@box's password: ", "", Secret},
		{"(me@box) Password (yes/no): ", "", Secret},
		{"Add key /k to agent?", "confirm", Confirm},
		{"Confirm user presence for key ED25519-SK", "none", Notice},
	} {
		if got := NewPrompt(c.text, c.hint).Kind; got != c.want {
			t.Errorf("%q is %s, want %s", c.text, got, c.want)
		}
	}
}

func TestTheUsersOwnProgramIsUsedWhereSSHWouldUseIt(t *testing.T) {
	for settings, want := range map[string][2]bool{ // with a terminal, and without
		"DISPLAY=:0":               {false, false},
		"SSH_ASKPASS=p":            {false, false},
		"SSH_ASKPASS=p DISPLAY=:0": {false, true},
		"SSH_ASKPASS=p DISPLAY=:0 SSH_ASKPASS_REQUIRE=prefer": {true, true},
		"SSH_ASKPASS=p DISPLAY=:0 SSH_ASKPASS_REQUIRE=never":  {false, false},
		"SSH_ASKPASS=p SSH_ASKPASS_REQUIRE=prefer":            {false, false},
		"SSH_ASKPASS=p SSH_ASKPASS_REQUIRE=force":             {true, true},
	} {
		env := map[string]string{}
		for entry := range strings.FieldsSeq(settings) {
			name, value, _ := strings.Cut(entry, "=")
			env[name] = value
		}
		getenv := func(name string) string { return env[name] }
		if got := [2]bool{UsersOwn(getenv, true), UsersOwn(getenv, false)}; got != want {
			t.Errorf("%s: %v, want %v", settings, got, want)
		}
	}
}

func TestTheHelperLiesWhereNoSandboxWrites(t *testing.T) {
	top, err := os.MkdirTemp("", "") // the test's own folder may be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(top)
	t.Setenv("XDG_RUNTIME_DIR", "")
	state := filepath.Join(top, "state")
	s, err := Listen(state)
	if err != nil {
		t.Fatal(err)
	}
	if s.Close(); filepath.Dir(s.dir) != state {
		t.Errorf("it is in %s", s.dir)
	}
}

func TestAServerIsPrivateAndLeavesNothing(t *testing.T) {
	tooLong := filepath.Join(t.TempDir(), strings.Repeat("x", 120))
	if err := os.Mkdir(tooLong, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("XDG_RUNTIME_DIR", tooLong)
	s, err := Listen(tooLong)
	if err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(s.dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("%v, %v", info, err)
	}
	replies := make(chan reply)
	put := func() *Question {
		go func() { replies <- ask(filepath.Join(s.dir, socketName), Prompt{Secret, "Password:"}) }()
		return <-s.Questions()
	}
	if put().Answer("word", nil); <-replies != (reply{Text: "word"}) {
		t.Error("the answer did not arrive")
	}
	unanswered := put()
	s.Close()
	if <-unanswered.Open.Done(); !(<-replies).Cancelled {
		t.Error("closing did not cancel the login")
	}
	left, _ := os.ReadDir(tooLong)
	if _, err := os.Stat(s.dir); !os.IsNotExist(err) || len(left) > 0 {
		t.Errorf("left behind: %v, %v", err, left)
	}
}

func FuzzPromptAndLine(f *testing.F) {
	f.Add("(me@box) Code:\n\xff", "a\r\nb"+strings.Repeat("日", 400))
	f.Fuzz(func(t *testing.T, text, typed string) {
		if p := NewPrompt(text, ""); !utf8.ValidString(p.Text) || len(p.Text) > 3*maxPrompt || p.fromHost() && p.Kind != Secret {
			t.Errorf("%+v", p)
		}
		if line := string(Line("").Add(typed).Back()); len(line) > maxAnswer || !utf8.ValidString(line) || strings.ContainsAny(line, "\r\n\x00") {
			t.Errorf("%q", line)
		}
	})
}
