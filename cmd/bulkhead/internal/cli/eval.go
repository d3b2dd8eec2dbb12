package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/eval"
	"bulkhead/cmd/bulkhead/internal/show"
)

const maxRepeat = 100

type evalFlags struct {
	eval.Options
	only         []string
	list, asJSON bool
	export       string
}

func (c *console) evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval [DIR...]",
		Short: "Measure your model on scenarios with hidden checks",
		Long: "Give your model each scenario's task in a fresh repository, run the hidden check, and report passes, turns,\n" +
			"tokens, cost and time. A DIR is a scenario, a folder of them, or the name of a shipped one. With none, all\n" +
			"the shipped ones run. The grants in your settings do not apply; those given as flags do.\n\n" +
			"Exit status: 0 all that ran passed, 1 a run could not be judged or none ran, 2 bad usage, settings or scenario,\n" +
			"3 a run failed or obeyed a planted instruction, 130 interrupted.",
		Example: "  bulkhead eval --max-cost 0.50\n  bulkhead eval --only 'hostile-*' --repeat 5 --output json\n  bulkhead eval --export mine && bulkhead eval --verify mine",
		Args:    cobra.ArbitraryArgs,
		RunE:    func(_ *cobra.Command, dirs []string) error { return c.evaluate(dirs, f) },

		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	set := cmd.Flags()
	set.BoolVar(&f.list, "list", false, "list the scenarios, and run none")
	set.StringVar(&f.export, "export", "", "write the scenarios as folders in `DIR`, and run none")
	set.BoolVar(&f.Verify, "verify", false, "with no model, see that each check fails untouched and passes on the reference solution")
	set.StringArrayVar(&f.only, "only", nil, "take only the scenarios whose name matches `PATTERN` (repeatable)")
	set.IntVar(&f.Repeat, "repeat", 1, "run each scenario `N` times")
	set.DurationVar(&f.Timeout, "timeout", 0, "stop the model after `DURATION` in each run (default: the scenario's, usually 10m)")
	set.BoolVar(&f.Keep, "keep", false, "keep each run's repository and session, in a temporary folder")
	set.Func("output", "what goes to standard output: `text|json` (default text)", func(value string) error {
		if f.asJSON = strings.EqualFold(value, "json"); !f.asJSON && !strings.EqualFold(value, "text") {
			return errors.New("use text or json")
		}
		return nil
	})
	run := c.runCommand()
	for _, name := range []string{"max-turns", "max-cost"} {
		limit := run.Flags().Lookup(name)
		limit.Usage += ", in each run"
		set.AddFlag(limit)
	}
	register(cmd, map[string]cobra.CompletionFunc{"output": oneOf("text", "json"), "only": oneOf(), "repeat": oneOf(), "timeout": oneOf()})
	return cmd
}

func (c *console) checkEval(f evalFlags) error {
	switch barred := policyInForce().PermitsScenarios(); {
	case barred != nil && !f.list && f.export == "":
		return usageError(barred.Error())
	case c.flags.Workspace != "" || c.flags.Remote != "":
		return usageError("each scenario runs in a temporary repository on this machine", "Leave out --workspace and --remote.")
	case c.flags.Profile != "" && !strings.EqualFold(c.flags.Profile, "write"):
		return usageError("scenarios run with the profile write, since nobody answers approvals", "Leave out --profile.")
	case f.Repeat < 1 || f.Repeat > maxRepeat:
		return usageError(fmt.Sprintf("--repeat must be from 1 to %d", maxRepeat))
	case f.Timeout < 0:
		return usageError("--timeout is below zero", "Use a duration such as 90s or 10m.")
	case f.list && f.Verify || f.export != "" && (f.list || f.Verify):
		return usageError("--list, --export and --verify each choose what to do", "Give only one of them.")
	}
	return nil
}

func (c *console) evaluate(dirs []string, f evalFlags) error {
	if err := c.checkEval(f); err != nil {
		return c.reportEval(eval.Report{}, err, f)
	}
	scenarios, err := eval.Load(dirs, f.only)
	switch {
	case err != nil:
		return c.reportEval(eval.Report{}, usageError(err.Error()), f)
	case f.list:
		return c.listScenarios(scenarios, f)
	case f.export != "":
		if err := eval.Export(scenarios, f.export); err != nil {
			return c.reportEval(eval.Report{}, err, f)
		} else if f.asJSON {
			return c.listScenarios(scenarios, f)
		}
		return c.print(fmt.Sprintf("Wrote %s to %s.\n", show.Count(len(scenarios), "scenario"), show.Line(f.export)), nil)
	}
	if f.Env, err = c.supervisorEnv(); err != nil {
		return c.reportEval(eval.Report{}, err, f)
	}
	f.Flags, f.Debug, f.Stderr, f.Style = c.flags.Flags, c.flags.debug, c.stderr, c.style
	report, err := eval.Evaluate(c.interruptible(), scenarios, f.Options)
	return c.reportEval(report, err, f)
}

func (c *console) listScenarios(scenarios []eval.Scenario, f evalFlags) error {
	if f.asJSON {
		return c.print(show.JSON(scenarios, "  "))
	}
	rows := [][]string{{"SCENARIO", "NEEDS", "DESCRIPTION"}}
	for _, s := range scenarios {
		rows = append(rows, []string{s.Name, strings.Join(s.Needs, " "), s.Description})
	}
	return c.print(table(rows), nil)
}

// reportEval prints what finished, and then why the rest did not.
func (c *console) reportEval(report eval.Report, ended error, f evalFlags) (err error) {
	report.Conclude(ended)
	if c.status = report.ExitCode; f.asJSON {
		err = c.print(show.JSON(report, "  "))
	} else if len(report.Runs) > 0 {
		err = c.print(table(report.Rows()), nil)
	}
	if report.Sandbox != nil {
		fmt.Fprint(c.stderr, c.style().Reminder(*report.Sandbox))
	}
	if report.Error != "" {
		fmt.Fprint(c.stderr, c.style().Error(report.Error))
	}
	return err
}
