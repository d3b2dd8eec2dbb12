package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/sandbox/terms"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/rules"
	"bulkhead/workers/catalog/spec"
)

// widen answers request_access. Only the user's answer grants anything, under every profile.
func (t *turn) widen(ctx context.Context, c *call) error {
	if c.shell.Write && t.withheld(policy.WriteFs) != nil {
		return t.withheld(policy.WriteFs)
	}
	access, flag, err := t.accessFor(ctx, c.shell)
	if err != nil {
		return err
	}
	rule := rules.Rule{Access: access}
	if t.rules.Has(rule) {
		c.Reason = "the user has already allowed " + rule.String()
		return nil
	}
	if _, err = t.askAbout(ctx, c, rule); errors.Is(err, errUnattended) {
		return fmt.Errorf("refused: only the user can widen the sandbox, and %w. The user can allow it with %s.", err, flag)
	} else if err != nil {
		return err
	}
	c.Reason = "the user has allowed " + rule.String()
	if c.Answer == api.Once {
		t.rules.Add(rule)
		t.lapsing = append(t.lapsing, rule)
		c.Reason += ", until this turn ends"
	}
	if err := t.regrant(ctx, rule); err != nil {
		// Left in force or saved, it would be refused at every start.
		return errors.Join(err, t.rules.Remove(rule, c.Answer == api.Always), t.regrant(ctx, rule))
	}
	return nil
}

// accessFor says exactly what is asked for, and the flag that would give it.
func (t *turn) accessFor(ctx context.Context, asked spec.Args) (access api.Access, flag string, err error) {
	if (asked.Host == "") == (asked.Path == "") {
		return access, "", errors.New("ask for one path or for one host")
	}
	if asked.Host != "" {
		host, err := egress.ParseHost(strings.TrimSpace(asked.Host))
		return api.Access{Host: host.String()}, "--allow-host " + host.String(), cmp.Or(err, t.settings.Managed.Check(host))
	}
	facts, path := t.facts(), filepath.Clean(asked.Path)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(facts.UserHome, rest)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(facts.Workspace, path)
	}
	if err := t.watchBefore(ctx, &visit{row: policy.Inspector()}); err != nil {
		return access, "", err
	}
	word := path
	if strings.ContainsAny(path, " \t\n'\"\\$`&|;<>()*?[{!") {
		word = "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	switch {
	case t.isHidden(path) && t.settings.Managed.Hidden != "":
		return access, "", errors.New(t.settings.Managed.Hidden)
	case t.isHidden(path):
		return api.Access{Show: path}, "--allow-env " + word, nil
	case terms.Within(path, facts.Workspace):
		return access, "", errors.New("that path is in the workspace and not hidden. What is read-only there stays so")
	case asked.Write:
		return api.Access{Write: path}, "--allow-write " + word, nil
	}
	return api.Access{Read: path}, "--allow-read " + word, nil
}

// regrant works the facts out again if a rule on a path has come or gone.
func (w *site) regrant(ctx context.Context, changed rules.Rule) (err error) {
	if changed.Read == "" && changed.Write == "" {
		return nil
	}
	for each := range w.all {
		err = errors.Join(err, each.choose(ctx))
	}
	if path := changed.Read + changed.Write; err == nil && slices.Contains(w.facts().Gone, path) {
		return fmt.Errorf("%s: no such file or directory", path)
	}
	return err
}

// lapse takes back what was granted for this turn alone.
func (t *turn) lapse(ctx context.Context) (err error) {
	for _, rule := range t.lapsing {
		err = errors.Join(err, t.revoke(ctx, rule, false))
	}
	return err
}

// revoke takes a rule out of force, and if saved out of the file too.
func (w *site) revoke(ctx context.Context, rule rules.Rule, saved bool) error {
	err := errors.Join(w.rules.Remove(rule, saved), w.regrant(ctx, rule))
	// Its jobs would keep the wider grant until the next command.
	for each := range w.all {
		if shell := each.pool.Live(policy.Shell().Worker); shell != nil && rule.Read+rule.Write+rule.Show != "" {
			shell.Kill(errors.New("a grant ended"))
		}
	}
	return err
}
