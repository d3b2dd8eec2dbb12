package cli

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bulkhead/cmd/bulkhead/internal/cron"
	"bulkhead/cmd/bulkhead/internal/headless"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk/plain"
)

const jobTime = "Mon 2006-01-02 15:04:05 MST"

func (c *console) cronCommand() *cobra.Command {
	return group("cron", "Add, list, run and remove the jobs that `bulkhead serve` runs on a schedule",
		c.addJobCommand(), c.listJobsCommand(), c.runJobCommand(), c.removeJobCommand())
}

func (c *console) addJobCommand() *cobra.Command {
	var job cron.Job
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "add NAME SCHEDULE PROMPT...",
		Short: "Add a job in this workspace",
		Long: "Add a job, which `bulkhead serve` runs in a new session each time that it is due. A prompt of - is read from standard input.\n" +
			"SCHEDULE is minute, hour, day, month and weekday; or @hourly, @daily, @weekly, @monthly, @yearly or \"@every 90m\".\n" +
			"The job keeps --workspace, --profile and --allow-host. Nobody is asked during a run: a call that needs approval is refused.",
		Example: "  bulkhead cron add tests \"0 6 * * mon-fri\" \"run the tests, and say what fails\" --profile write --timezone Europe/Berlin",
		Args:    takes(3, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if flag := firstGiven(cmd, func(name string) bool {
				return cmd.LocalFlags().Lookup(name) == nil && !slices.Contains([]string{"workspace", "profile", "allow-host", "debug"}, name)
			}); flag != "" {
				return usageError("a job does not keep --"+flag, "Give it to `bulkhead serve`, or put it in your settings.")
			}
			job.Name, job.Schedule, job.Prompt, job.Timeout = args[0], strings.TrimSpace(args[1]), strings.Join(args[2:], " "), int64(timeout/time.Second)
			if !cmd.Flags().Changed("max-cost") { // a default loosens nothing
				own, _ := userfile.Read(api.Flags{}) // the supervisor reports a fault
				if set, _ := strconv.ParseFloat(config.Text(own.Stack(), "max_cost"), 64); policyInForce().Fixed("max_cost") != "" {
					job.MaxCost = 0
				} else if set > 0 {
					job.MaxCost = min(job.MaxCost, set)
				}
			}
			return c.addJob(job)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	set := cmd.Flags()
	set.StringVar(&job.Timezone, "timezone", "", "the schedule's `ZONE`, such as Asia/Tokyo (default: this machine's, or else UTC)")
	set.Float64Var(&job.MaxCost, "max-cost", 1, "stop a run once the model has cost `USD`; 0 leaves that to the settings")
	set.DurationVar(&timeout, "timeout", time.Hour, "stop a run after this `TIME`")
	set.StringVar(&job.Report, "report", "", "send each run's answer to `telegram:CHAT|discord:CHANNEL`")
	return cmd
}

// firstGiven names a flag on the command line that is one of those meant.
func firstGiven(cmd *cobra.Command, meant func(name string) bool) (name string) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if name == "" && meant(flag.Name) {
			name = flag.Name
		}
	})
	return name
}

func (c *console) addJob(job cron.Job) error {
	if job.Prompt == "-" {
		piped, err := plain.Read(c.stdin, cron.MaxPrompt)
		if err == nil {
			job.Prompt, err = plain.Text(piped)
		}
		if err != nil {
			return usageError(fmt.Sprintf("cannot take the prompt from standard input: %v", err))
		}
		job.Prompt = strings.TrimSpace(job.Prompt)
	}
	place := client.Locate(c.flags.Flags, os.Environ())
	if place.Fault != "" {
		return usageError(place.Fault)
	}
	if job.MaxCost > 0 && !math.IsInf(job.MaxCost, 0) {
		c.flags.MaxCost = &job.MaxCost
	}
	// The supervisor checks the hosts and limits, and works out the profile now, while somebody is there to read of a fault.
	opened, err := c.requestOnce(api.Request{Explain: new("agent")}, api.EventExplanation)
	if err != nil {
		return err
	}
	job.Workspace, job.Profile, job.Hosts, job.Added = place.Workspace, opened.Explanation.Profile, c.flags.AllowHost, time.Now().UTC()
	job.Timezone, job.Report = cmp.Or(job.Timezone, cron.LocalZone()), strings.ToLower(job.Report)
	folder, err := cron.Open()
	if err == nil {
		job, err = folder.Add(job)
	}
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Added %s, with the profile %s in %s.\nWhile `bulkhead serve` runs, it is next due (%s):\n", job.Name, job.Profile, show.Line(job.Workspace), job.Timezone)
	for n, at := 0, job.Next(job.Added); n < 3 && !at.IsZero(); n, at = n+1, job.Next(at) {
		text += "  " + at.Format(jobTime) + "\n"
	}
	return c.print(text, nil)
}

func (c *console) listJobsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the jobs of every workspace, with their next and last runs", Args: takes(0, 0)}
	return listing(c, cmd, "There are no jobs. `bulkhead cron add` makes one.", func([]string) ([]cron.Status, error) {
		jobs, err := cron.List(time.Now())
		if err != nil {
			return nil, err
		}
		if err := c.sharedRuns().AddOthers(c.interruptible(), jobs); err != nil {
			c.warn(err.Error())
		}
		return jobs, nil
	}, func(jobs []cron.Status) string {
		rows := [][]string{{"NAME", "SCHEDULE", "NEXT", "LAST", "PROFILE", "WORKSPACE", "PROMPT"}}
		for _, job := range jobs {
			next, last := job.Next.Format(jobTime), "-"
			if job.Problem != "" {
				next = "never"
				c.warn(job.Problem)
			}
			if len(job.Runs) > 0 {
				run := job.Runs[0]
				if last = string(run.Outcome) + " " + run.Started.In(job.Next.Location()).Format(minutes); run.Server != serverName() {
					last += " on " + run.Server
				}
			}
			rows = append(rows, []string{job.Name, job.Schedule, next, last, job.Profile, job.Workspace, show.Clip(show.Line(strings.Join(strings.Fields(job.Prompt), " ")), 40)})
		}
		return table(rows)
	})
}

func (c *console) runJobCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "run NAME",
		Short: "Run a job now, here, and print its answer",
		Long:  "Run a job now, in this process, unless it is running anywhere. The answer is printed, and goes to no chat.\nThe exit status is as for `bulkhead run`.",
		Args:  takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("workspace") {
				return usageError("a job runs in its own workspace", "Leave out --workspace.")
			}
			result, err := c.runJob(args[0])
			if result == nil {
				return err
			} else if err != nil {
				c.warn(err.Error())
			}
			c.status = map[relayed.RunOutcome]int{
				relayed.RunFailed: headless.ExitFailed, relayed.RunRefused: headless.ExitRefused, relayed.RunLimit: headless.ExitLimit, relayed.RunInterrupted: headless.ExitInterrupted,
			}[result.Outcome]
			if c.status != headless.ExitDone {
				fmt.Fprint(c.stderr, c.style().Error(result.Reason))
			}
			if asJSON {
				return c.print(show.JSON(result, "  "))
			} else if result.Text == "" {
				return nil
			}
			return c.print(show.Prose(strings.TrimSuffix(result.Text, "\n"))+"\n", nil)
		},
		ValidArgsFunction: firstArgument(completeJobs),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func (c *console) runJob(name string) (*cron.Result, error) {
	sessions, err := c.newHost(nil)
	if err != nil {
		return nil, err
	}
	defer sessions.Close()
	runner, err := c.jobRunner(sessions, func(line string) { fmt.Fprint(c.stderr, c.style().Note(line)) })
	if err != nil {
		return nil, err
	}
	job, err := runner.Folder.Job(name)
	if err != nil {
		return nil, err
	}
	return runner.Now(c.interruptible(), job)
}

func (c *console) removeJobCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a job, and stop any run of it on this machine; its sessions stay",
		Args:  takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			folder, err := cron.Open()
			if err == nil {
				err = folder.Remove(args[0])
			}
			text := "Removed " + strings.ToLower(args[0]) + ".\n"
			if sharedStore() {
				text += "A server that has its own copy of the job goes on running it until you remove it there.\n"
			}
			return c.print(text, err)
		},
		ValidArgsFunction: firstArgument(completeJobs),
	}
}

func completeJobs(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	jobs, _ := cron.List(time.Now()) // there is then nothing to offer
	for _, job := range jobs {
		names = append(names, job.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
