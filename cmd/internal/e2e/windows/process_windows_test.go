package windows

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/term"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

// TestMain also plays the programs that commands run.
func TestMain(m *testing.M) {
	switch role := os.Args[min(1, len(os.Args)-1)]; role {
	case "detach": // it leaves a process behind, which holds its output open
		cmd := exec.Command(os.Args[0], "idle")
		cmd.Stdout, cmd.SysProcAttr = os.Stdout, &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
		if cmd.Start() != nil || os.WriteFile(os.Args[2], []byte(strconv.Itoa(cmd.Process.Pid)+"\n"), 0o600) != nil {
			os.Exit(1)
		}
		if fmt.Println("detached"); len(os.Args) > 3 {
			time.Sleep(10 * time.Minute)
		}
	case "idle":
		signal.Ignore(os.Interrupt)
		time.Sleep(10 * time.Minute)
	case "attach": // it runs the rest, and raises Ctrl-C once there is a file named interrupt
		attach()
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
		cmd := exec.Command(os.Args[2], os.Args[3:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stdout
		go func() {
			for os.Remove("interrupt") != nil {
				time.Sleep(20 * time.Millisecond)
			}
			_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_C_EVENT, 0)
		}()
		_ = cmd.Run()
		os.Exit(cmd.ProcessState.ExitCode())
	case "greet":
		attach()
		cols, _, _ := term.GetSize(int(os.Stdout.Fd()))
		fmt.Printf("terminal=%t cols=%d name?\n", term.IsTerminal(int(os.Stdin.Fd())), cols)
		name, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		fmt.Printf("hello-%s!\n", strings.TrimSpace(name))
	case "echo":
		fmt.Printf("%q %q\n", os.Args[2:], os.Getenv(scripted.Messages.KeyVariable()))
		os.Exit(300)
	default:
		harness.Main(m)
	}
}

// attach opens the pseudoconsole under Wine 8, which joins a process to one without making it the standard streams.
func attach() {
	if underWine() {
		os.Stdin, _ = os.OpenFile("CONIN$", os.O_RDWR, 0)
		os.Stdout, _ = os.OpenFile("CONOUT$", os.O_RDWR, 0)
	}
}

func underWine() bool {
	return windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil
}

// withHelper puts this program in the workspace, as helper.exe.
func withHelper(t *testing.T) *harness.User {
	u := harness.OnWindows(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	u.Write("helper.exe", u.Read(self))
	return u
}

// watch returns what tells whether the process whose number is in a file has ended.
func watch(t *testing.T, u *harness.User, file string) func() bool {
	t.Helper()
	var pid int
	harness.Eventually(t, file, func() bool {
		text, _ := os.ReadFile(filepath.Join(u.Workspace, file))
		_, err := fmt.Sscanf(string(text), "%d\n", &pid)
		return err == nil
	})
	process, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = windows.TerminateProcess(process, 1), windows.CloseHandle(process) })
	return func() bool {
		state, _ := windows.WaitForSingleObject(process, 0)
		return state == windows.WAIT_OBJECT_0
	}
}

func TestCommandsEndWithTheSessionOnWindows(t *testing.T) {
	for _, killed := range []bool{false, true} {
		t.Run(fmt.Sprint("killed=", killed), func(t *testing.T) {
			u, asked, answer := withHelper(t), make(chan string, 8), make(chan struct{})
			model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
				if len(r.Calls) == 0 {
					return scripted.Do(scripted.Use("bash", args{"command": `.\helper.exe detach pid`}))
				}
				asked <- r.Last().Result
				select {
				case <-answer:
				case <-t.Context().Done():
				}
				return scripted.Say("Done.")
			})
			running := u.Start(flags(model, "Start it.")...)
			ended := watch(t, u, "pid")
			if said := <-asked; ended() || !strings.Contains(said, "detached") {
				t.Fatalf("the process did not outlive its command, which said %q", said)
			}
			if !killed {
				close(answer)
			} else if err := running.Cmd.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			running.Wait()
			harness.Eventually(t, "the detached process to end", ended)
		})
	}
}

func TestATimeoutAndJobStopEndATreeOnWindows(t *testing.T) {
	u := withHelper(t)
	type timed struct {
		Command    string  `json:"command"`
		Timeout    float64 `json:"timeout,omitempty"`
		Background bool    `json:"background,omitempty"`
	}
	steps, proceed := make(chan int, 8), make(chan struct{})
	script := finishing(
		scripted.Use("bash", timed{Command: `.\helper.exe detach pid stay`, Background: true}),
		scripted.Use("job_stop", map[string]int{"job": 1}),
		scripted.Use("bash", timed{Command: `.\helper.exe idle`, Timeout: 1}))
	model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
		steps <- len(r.Calls)
		select {
		case <-proceed:
		case <-t.Context().Done():
		}
		return script(r)
	})
	running := u.Start(flags(model, "Run them.")...)
	<-steps
	proceed <- struct{}{}
	<-steps
	ended := watch(t, u, "pid")
	if ended() {
		t.Fatal("the job's child ended by itself")
	}
	proceed <- struct{}{}
	<-steps
	harness.Eventually(t, "job_stop to end the job's child", ended)
	close(proceed)
	if r := running.Wait(); r.Code != 0 || !strings.Contains(results(model)[2].Result, "timed out") {
		t.Errorf("%+v\n%s", results(model), r)
	}
}

func TestTheModelTypesIntoATerminalOnWindows(t *testing.T) {
	u := withHelper(t)
	model := harness.Model(t, finishing(
		scripted.Call{Name: "terminal", Args: `{"command": ".\\helper.exe greet", "cols": 97, "for_text": "name?"}`},
		scripted.Call{Name: "job_input", Args: `{"job": 1, "text": "Zoë\n", "for_exit": true}`}))
	succeed(t, u, flags(model, "Greet.")...)
	if calls := results(model); !strings.Contains(calls[0].Result, "terminal=true cols=97") || !strings.Contains(calls[1].Result, "hello-Zoë!") || !strings.Contains(calls[1].Result, "exit status 0") {
		t.Errorf("%+v", calls)
	}
}

func TestExecPassesArgumentsAndStatusOnWindows(t *testing.T) {
	u := withHelper(t)
	awkward := []string{"", "a b", `say "hi"`, `C:\a b\`, "é&%PATH%"}
	r := u.Run(append([]string{"exec", "--sandbox", "off", "--", `.\helper`, "echo"}, awkward...)...)
	if r.Code != 300 || r.Stdout != fmt.Sprintf("%q \"\"\n", awkward) {
		t.Error(r)
	}
	u.Write("wrap.cmd", "@.\\helper.exe echo %*\r\n")
	if r := u.Run("exec", "--sandbox", "off", "--", `.\wrap`, "a b", "c&echo injected"); r.Stdout != `["a b" "c&echo injected"] ""`+"\n" {
		t.Error(r)
	}
	if r := u.Run("exec", "--sandbox", "off", "--", `.\wrap`, `"&echo injected`); r.Code != 126 || !strings.Contains(r.Stderr, "batch file") {
		t.Error(r)
	}
	if r := u.Run("exec", "--sandbox", "off", "--", "no-such-program"); r.Code != 127 {
		t.Error(r)
	}
}
