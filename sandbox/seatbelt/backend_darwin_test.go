package seatbelt

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/sandbox/sandboxtest/subject"
)

func shellIn(t *testing.T, q sandbox.Query, hidden []string, args ...string) sandbox.Process {
	b := &Backend{}
	facts, err := b.Probe(t.Context(), q)
	must(t, err)
	facts.Watch.Hidden = hidden
	proc, err := b.Start(t.Context(), sandbox.Spec{Program: q.Program, Args: args, Grant: grantOf(facts, "bash"), Stderr: os.Stderr})
	must(t, err)
	t.Cleanup(func() {
		proc.Kill()
		_ = proc.Wait() // it was killed
	})
	return proc
}

func TestCommandsBuildAndCommitButCannotReachWhatIsProtected(t *testing.T) {
	q := query(t)
	q.Workspace += "/a \"b\"\\ Zoë=c"
	must(t, os.Mkdir(q.Workspace, 0o755))
	setUp := exec.Command("sh", "-ec", "git init -q; mkdir api; echo KEY=secret >api/.env; echo 'int main(void) { return 0; }' >main.c")
	setUp.Dir, setUp.Env = q.Workspace, q.Environ
	must(t, setUp.Run())
	hidden := []string{q.Workspace + "/api/.env"}
	q.Workspace = strings.Replace(q.Workspace, "/work/", "/WORK/", 1) // a runner's volume ignores case
	shell := shellIn(t, q, hidden, subject.Role)
	for _, script := range []string{"cc main.c -o main && ./main", "git add main.c && git -c user.name=a -c user.email=a@example.org commit -qm one main.c",
		"git switch -qc other && git log", "python3 -c 'print(1)'", "cat <<END\nhere\nEND"} {
		if got := ask(t, shell, "sh", script); got.Err != "" {
			t.Errorf("%s: %+v", script, got)
		}
	}
	for _, script := range []string{"cat api/.env", "cat API/.ENV", "ln api/.env copy", "cp -c api/.env copy", "mv api moved",
		"git config a.b c", "echo >.git/hooks/pre-commit", "echo >.git/COMMONDIR", "ln -s /etc .git/logs/link", "mv .git moved"} {
		if got := ask(t, shell, "sh", script); got.Err == "" {
			t.Errorf("%s was allowed", script)
		}
	}
}

func TestTheRealProfileLetsAWorkerServeItsProxy(t *testing.T) {
	proc := shellIn(t, query(t), nil, "proxy")
	var address, accepted string
	_, err := fmt.Fscanln(proc.Stream(), &address)
	must(t, err)
	client, err := net.Dial("tcp", address)
	must(t, err)
	defer client.Close()
	if _, err := fmt.Fscanln(proc.Stream(), &accepted); accepted != "<nil>" {
		t.Errorf("it accepted with %s: %v", accepted, err)
	}
}
