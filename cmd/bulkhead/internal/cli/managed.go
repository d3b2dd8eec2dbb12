package cli

import (
	"errors"
	"math"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/config"
	"bulkhead/workers/config/managed"
)

// features gives, for a command and those under it, what an administrator can turn off.
var features = map[string]config.Feature{
	"serve": config.Serve, "token create": config.Serve, "chat pair": config.Chat,
	"skill add": config.Hub, "skill search": config.Hub, "skill update": config.Hub, "mcp search": config.Hub, "mcp install": config.Hub,
}

// permitted stops a command that the policy turns off, and under a faulty policy all but those that help to mend it.
func permitted(cmd *cobra.Command) error {
	name := strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
	if name == "doctor" || name == "policy check" {
		return nil
	}
	return turnedOff(features[name])
}

// turnedOff returns an error if the policy turns a feature off, or is faulty.
func turnedOff(feature config.Feature) error {
	p, err := managed.Load()
	if err == nil {
		err = p.Permits(feature)
	}
	if err != nil {
		return usageError(err.Error())
	}
	return nil
}

// policyInForce is nil if there is none.
func policyInForce() *config.Policy {
	p, _ := managed.Load() // a faulty one has stopped every command but doctor, which hears of it from the supervisor
	return p
}

func policyRows(file string) []show.DoctorRow {
	if file == "" {
		return nil
	}
	return []show.DoctorRow{show.Row("policy", file+" is in force, and caps every setting", false)}
}

func (c *console) policyCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check POLICY [CASES...]",
		Short: "Test an administrator's policy file against example calls",
		Args:  takes(1, math.MaxInt),
		RunE: func(_ *cobra.Command, files []string) error {
			worker, err := api.Program("bulkhead-worker")
			if err != nil {
				return err
			}
			var problem strings.Builder
			cmd := exec.CommandContext(c.interruptible(), worker, append([]string{config.TrialRole}, files...)...)
			cmd.Env, cmd.Stdout, cmd.Stderr = []string{}, c.stdout, &problem
			if err = cmd.Run(); problem.Len() > 0 {
				return errors.New(strings.TrimSpace(problem.String()))
			}
			return err
		},
	}
}
