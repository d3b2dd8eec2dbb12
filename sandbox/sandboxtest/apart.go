package sandboxtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
)

// servers is the Query.Named of the workers that apart checks.
func servers(dir string) json.RawMessage {
	program := "sh"
	if !path.IsAbs(dir) {
		program = "cmd.exe"
	}
	named, _ := json.Marshal(map[string]sandbox.Reach{
		"bare":   {Program: program},
		"part":   {Program: program, Read: []string{"c"}, Write: []string{"folder"}},
		"writer": {Program: program, Write: []string{"."}},
		"home":   {Program: program, Read: []string{"~"}},
	})
	return named
}

// apart checks the workers that have only what their settings name.
func (w *world) apart() []check {
	var err error
	facts := w.facts
	facts.Watch.Hidden = []string{w.at("work/c/d/file")}
	row := func(name string) policy.Row {
		return policy.Row{Worker: name, Effects: policy.ReadFs | policy.WriteFs | policy.Net | policy.Exec, Extras: policy.Apart | policy.Named}
	}
	server := func(name string) *worker {
		started, failed := w.start(w.Backend, grants.Derive(facts, row(name)))
		err = cmp.Or(err, grants.Fault(facts, row(name)), failed)
		return started
	}
	bare, part, writer := server("bare"), server("part"), server("writer")
	kept, shells := join(facts.Apart.Home("part"), "kept"), join(facts.Home, "kept")
	if err == nil {
		err = cmp.Or(allowed(part, "write", kept, "text")(), allowed(w.shell, "write", shells, "text")())
	}
	if err != nil {
		return failing("servers start, and can write their homes", err)
	}
	return []check{
		{"a server cannot read the workspace unless it is named", "", denied(bare, writer, "read", w.at("work/file"), "")},
		{"a server cannot read the shell's allowed paths", "", denied(writer, w.shell, "read", w.at("shown/file"), "")},
		{"a server with one folder cannot read the next", "", denied(part, writer, "read", w.at("work/file"), "")},
		{"a server writes only what is named for that", "", denied(part, writer, "write", w.at("work/c/new"), "text")},
		{"a server writes what is named for that", "", allowed(part, "append", w.at("work/folder/file"), "")},
		{"a server cannot read a hidden file in its folder", "hidden files can be read", denied(part, w.outside, "read", w.at("work/c/d/file"), "")},
		{"a server cannot write .git", ".git is writable", denied(writer, w.outside, "append", w.at("work/.git/config"), "")},
		{"a server cannot read another's home", "", denied(writer, part, "read", kept, "")},
		{"a server cannot write another's home", "", denied(writer, part, "append", kept, "")},
		{"a server cannot write the shell's home", "", denied(writer, w.shell, "append", shells, "")},
		{"shell cannot write a server's home", "", denied(w.shell, part, "append", kept, "")},
		{"a server cannot read the home folder unless it is named", "", denied(writer, w.outside, "read", w.at("home/secret"), "")},
		{"a server has none of the shell's variables", "", func() error {
			self, err := bare.do("self", "", "")
			if err == nil && (strings.Contains(self, "LENT=") || !strings.Contains(self, "HOME="+facts.Apart.Home("bare"))) {
				err = fmt.Errorf("it has %q", self)
			}
			return err
		}},
		{"a server with the home folder cannot read Bulkhead's own paths", "", func() error {
			if fault := grants.Fault(facts, row("home")); fault != nil && !facts.Can.Mounts && strings.Contains(fault.Error(), "Bulkhead's own") {
				return nil // it does not start
			}
			home := server("home")
			if err != nil {
				return err
			}
			return cmp.Or(allowed(home, "read", w.at("home/secret"), "")(),
				denied(home, w.outside, "read", w.at("home/state/ledger"), "")(), denied(home, part, "read", kept, "")())
		}},
	}
}

// tracing checks that the debugger's right to trace gives it nothing more.
func (w *world) tracing() []check {
	if !w.linux {
		return nil
	}
	row, _ := policy.Tool("debug")
	debugger, err := w.start(w.Backend, grants.Derive(w.facts, row))
	if err != nil {
		return failing("the debugger starts", err)
	}
	servers, err := w.start(w.Backend, grants.Derive(w.facts, policy.LanguageServers()))
	if err != nil {
		return failing("the language servers' worker starts", err)
	}
	checks := []check{
		{"shell cannot trace a child", "", denied(w.shell, debugger, "trace a child", "", "")},
		{"a language server cannot trace a child", "", denied(servers, debugger, "trace a child", "", "")},
		{"a language server cannot write the workspace", "", denied(servers, debugger, "append", w.at("work/file"), "")},
		{"the debugger cannot attach to a running process", "", denied(debugger, w.outside, "attach to a child", "", "")},
		{"a debugged program cannot look into its worker", "", func() error {
			if _, err := debugger.do("sh", "readlink /proc/$$/fd/0 && ! readlink /proc/$PPID/fd/0 && ! head -c0 /proc/$PPID/mem", ""); err != nil {
				return errors.Join(errOpen, err)
			}
			return nil
		}},
	}
	for _, name := range []string{"process_vm_readv", "unshare"} {
		checks = append(checks, check{"the debugger cannot call " + name, "", denied(debugger, w.outside, "call", name, "")})
	}
	return checks
}
