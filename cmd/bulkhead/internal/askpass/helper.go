package askpass

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// IsHelper reports whether ssh started this program.
func IsHelper(args []string) bool { return len(args) > 0 && filepath.Base(args[0]) == helperName }

// Help puts ssh's question to the console, prints the answer, and returns the exit status.
func Help(args []string) int {
	ssh, prompt := os.Getppid(), NewPrompt(strings.Join(args[1:], " "), os.Getenv("SSH_ASKPASS_PROMPT"))
	replies := make(chan reply, 1)
	go func() { replies <- ask(filepath.Join(filepath.Dir(args[0]), socketName), prompt) }()
	for os.Getppid() == ssh {
		select {
		case <-time.After(200 * time.Millisecond):
		case r := <-replies:
			return finish(ssh, prompt.Kind, r)
		}
	}
	return 1
}

func ask(socket string, prompt Prompt) (r reply) {
	conn, err := net.Dial("unix", socket)
	if err == nil {
		defer conn.Close()
		err = json.NewEncoder(conn).Encode(prompt)
	}
	if err != nil || json.NewDecoder(conn).Decode(&r) != nil {
		return reply{Cancelled: true}
	}
	return r
}

func finish(ssh int, kind Kind, r reply) int {
	switch {
	case kind == Notice:
		return 0
	case kind == Confirm:
		if word := strings.ToLower(strings.TrimSpace(r.Text)); word != "y" && word != "yes" {
			return 1
		}
		r.Text = "yes"
	case r.Cancelled:
		// ssh takes a failure for an empty password and tries it, which counts towards locking the account.
		fmt.Fprintln(os.Stderr, ErrCancelled)
		if parent, err := os.FindProcess(ssh); err == nil && ssh > 1 && os.Getppid() == ssh {
			_ = parent.Signal(syscall.SIGTERM) // it may have ended
		}
		return 1
	}
	if _, err := fmt.Println(r.Text); err != nil {
		return 1
	}
	return 0
}
