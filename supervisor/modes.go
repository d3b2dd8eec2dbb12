package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/rules"
	"bulkhead/workers/sdk/whole"
)

// planFile holds the latest plan, beside the ledger.
const planFile = "plan.md"

// setMode holds for every agent's next call.
func (s *session) setMode(author ledger.Author, mode policy.Mode) error {
	if !slices.Contains([]policy.Mode{policy.ModeChat, policy.ModePlan, policy.ModeAgent}, mode) {
		return usage(fmt.Errorf("there is no mode named %.40q\nUse chat, plan or agent.", mode))
	}
	if err := record(s.home, author, kindMode, "", promptRecord{Text: string(mode)}); err != nil {
		return err
	}
	s.mode.Store(&mode)
	for w := range s.home.all {
		if mode == policy.ModePlan { // its jobs could still write
			w.pool.StopWriters()
		}
	}
	s.home.console.emit(api.Event{Type: api.EventMode, Text: string(mode)})
	return nil
}

// withheld refuses the effects that the mode or the actor's role leaves out. No rule or answer lifts that.
func (a *actor) withheld(effects policy.Effects) error {
	switch mode := *a.mode.Load(); {
	case uint8(effects)&a.role.Withheld != 0:
		return fmt.Errorf("refused: the role %s, or that of an agent above it, does not allow that", a.role.Name)
	case effects&mode.Withholds() == 0:
		return nil
	case mode == policy.ModePlan:
		return errors.New("refused: in plan mode nothing is changed or run. The user can approve a plan, through exit_plan_mode")
	}
	return errors.New("refused: in chat mode nothing is changed or run. The user can switch with /mode agent")
}

// question answers the calls that only the user can.
func (t *turn) question(ctx context.Context, c *call) (err error) {
	switch {
	case c.Tool == "request_access":
		return t.widen(ctx, c)
	case c.Tool == "exit_plan_mode":
		return t.approvePlan(ctx, c)
	case !t.attended:
		return errors.New("nobody is there to answer. Choose sensibly, and say in your report what you chose")
	}
	answer, err := t.askAbout(ctx, c, rules.Rule{})
	c.Reason, c.reply = "you answered", "The user answered: "+answer
	return err
}

// approvePlan is the model's only way out of plan mode.
func (t *turn) approvePlan(ctx context.Context, c *call) error {
	if *t.mode.Load() != policy.ModePlan || strings.TrimSpace(c.shell.Plan) == "" {
		return errors.New("exit_plan_mode is for plan mode, and needs the plan")
	}
	file := storeIn(t.settings.Dirs).File(t.id, planFile)
	save := func(plan string) error { return whole.WriteFile(file, []byte(t.settings.Vault.Redact(plan)), 0o600) }
	if err := save(c.shell.Plan); err != nil {
		return err
	}
	edited, err := t.askAbout(ctx, c, rules.Rule{})
	if errors.Is(err, errUnattended) {
		return fmt.Errorf("the plan is saved in %s, and %w. The user can carry it out with --continue --mode agent.", file, err)
	} else if err != nil {
		return err
	}
	if c.Reason, c.reply = "you approved the plan", "The user approved the plan. Carry it out."; edited != "" {
		c.reply, err = "The user edited the plan and approved it. Carry out this one:\n\n"+edited, save(edited)
	}
	if err != nil {
		return err
	}
	return t.setMode(ledger.User, policy.ModeAgent)
}
