package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/headless"
	"bulkhead/cmd/bulkhead/internal/servers"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// doctorReport is the object of doctor --json.
type doctorReport struct {
	OK      bool   `json:"ok"`
	Version string `json:"version"`
	api.Diagnosis
	// PolicyFile is the administrator's, if one is in force.
	PolicyFile string               `json:"policy_file,omitempty"`
	Store      *relayed.StoreStatus `json:"store,omitempty"`
	MCP        []servers.Report     `json:"mcp,omitempty"`
	// Verified is there with --verify.
	Verified *sandbox.Verification `json:"verified,omitempty"`
}

func (c *console) doctorCommand() *cobra.Command {
	var asJSON, verify bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show what works here, and the fix for what does not",
		Long:  "Show what works here, and the fix for what does not. Sandboxes are really started; the model is not contacted.\nExits 1 if a session could not run. A model that is not set up is only a warning.\nWith --verify, live workers try each wall of the chosen sandbox, on files and ports made for that. It exits 1 if one is missing.",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			report := doctorReport{Version: wire.Build(), PolicyFile: policyInForce().File()}
			var found []servers.Server
			switch event, err := c.diagnose(&report.Store, &found); {
			case errors.Is(err, context.Canceled):
				return err
			case err != nil:
				report.ProgramsProblem, report.Backends = err.Error(), []api.BackendStatus{}
				report.SettingsFile, _ = userfile.Path() // with no home they stay empty
				report.StateDir, _ = desktop.StateDir()
			default:
				report.Diagnosis = *event.Diagnosis
				// That is not a model which waits to be set up: no key would mend it.
				if report.PolicyFile != "" && strings.Contains(report.ModelProblem, report.PolicyFile) {
					report.SettingsProblem, report.ModelProblem = cmp.Or(report.SettingsProblem, report.ModelProblem), ""
				}
				if report.SandboxProblem != "" {
					report.SandboxProblem = c.logins.watch.Explain(errors.New(report.SandboxProblem)).Error()
				}
			}
			var checks string
			if verify {
				verified, err := c.verifyWalls(report.Diagnosis)
				if err != nil {
					return err
				}
				report.Verified, checks = &verified, "\n"+tty.Style(c.stdout).Walls(verified)
			}
			if report.OK = show.Healthy(report.Diagnosis) && (!verify || report.Verified.OK()); !report.OK {
				c.status = headless.ExitFailed
			}
			for _, s := range found {
				report.MCP = append(report.MCP, s.Report())
			}
			if asJSON {
				return c.print(show.JSON(report, "  "))
			}
			return c.print(tty.Style(c.stdout).Diagnosis(report.Diagnosis, report.Version, slices.Concat(policyRows(report.PolicyFile), show.StoreRows(report.Store), c.serverRows(found), c.chatRows(), c.auditRows())...)+checks, nil)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().BoolVar(&verify, "verify", false, "also try each wall of the sandbox, and print what held")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func (c *console) explainCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "explain TOOL",
		Short:   "Show how a tool's calls are decided, and all that its worker gets",
		Long:    "Show how a tool's calls are decided, and all that its worker gets. `agent` names the agent loop.",
		Example: "  bulkhead policy explain bash\n  bulkhead policy explain edit --profile write --json",
		Args:    takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			event, err := c.requestOnce(api.Request{Explain: &args[0]}, api.EventExplanation)
			if err == nil {
				event.Explanation.Relayed, err = userfile.Relayed(c.flags.Flags, event.Explanation.Worker)
			}
			if err != nil {
				return err
			}
			if asJSON {
				return c.print(show.JSON(event.Explanation, "  "))
			}
			server, err := c.explainServer(event.Explanation.Worker)
			return c.print(tty.Style(c.stdout).Explanation(*event.Explanation)+server, err)
		},
		ValidArgsFunction: firstArgument(completeTools),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}
