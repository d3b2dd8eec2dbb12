package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/giturl"
	"bulkhead/cmd/bulkhead/internal/hub"
	"bulkhead/cmd/bulkhead/internal/show"
	fetched "bulkhead/workers/catalog/hub"
)

func (c *console) skillCommand() *cobra.Command {
	return group("skill", "Find, install and update skills",
		c.skillSearchCommand(), c.skillAddCommand(), c.skillUpdateCommand(), c.skillRemoveCommand(), c.skillListCommand())
}

func (c *console) skillSearchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "search [WORD...]", Short: "List the catalogue's skills that have all of the words"}
	return listing(c, cmd, "No skill fits.", func(words []string) ([]fetched.Entry, error) {
		h, ctx, err := c.openHub(false)
		if err != nil {
			return nil, err
		}
		return h.Search(ctx, words)
	}, func(found []fetched.Entry) string {
		rows := [][]string{{"NAME", "DESCRIPTION"}}
		for _, e := range found {
			rows = append(rows, []string{e.Name, show.Clip(strings.Join(strings.Fields(e.Description), " "), 100)})
		}
		return table(rows)
	})
}

func (c *console) skillAddCommand() *cobra.Command {
	var wish hub.Wish
	var yes bool
	cmd := &cobra.Command{
		Use:   "add URL|FOLDER|NAME",
		Short: "Install a skill from a git repository, a folder or the catalogue",
		Long: "Fetch a skill in a sandbox that reaches only its host, show what it holds, ask, and pin it.\n" +
			"A private repository needs --credential, or --allow-ssh-agent.",
		Example: "  bulkhead skill add https://git.example.com/team/skills.git --path pdf --ref v2\n  bulkhead skill add ./release --scope project\n  bulkhead skill add pdf",
		Args:    takes(1, 1),
	}
	shelves := c.addScope(cmd, "user")
	cmd.Flags().StringVar(&wish.Ref, "ref", "", "the branch, tag or whole commit, `REF` (default: the repository's own branch)")
	cmd.Flags().StringVar(&wish.Path, "path", "", "the skill's `FOLDER` in the repository")
	cmd.Flags().StringVar(&wish.SHA256, "sha256", "", "refuse unless its content has this `HASH`")
	cmd.Flags().BoolVar(&wish.Force, "force", false, "replace a skill of that name; one with edits is kept aside")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "install without asking")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		to, err := shelves()
		if err = cmp.Or(err, locateSkill(&wish, args[0])); err != nil {
			return err
		}
		h, ctx, err := c.openHub(yes)
		if err != nil {
			return err
		}
		return c.say(h.Add(ctx, to[0], wish))
	}
	return cmd
}

// locateSkill goes by the spelling, so that a folder in the workspace cannot pass for the catalogue's skill.
func locateSkill(wish *hub.Wish, typed string) error {
	first, _, hasSlash := strings.Cut(strings.ReplaceAll(typed, `\`, "/"), "/")
	switch _, absent := os.Stat(desktop.Expand(typed)); {
	case strings.Contains(first, ":") && (absent != nil || len(first) > len("C:")):
		from, err := giturl.Parse(typed)
		wish.Git = from.Text
		return err
	case wish.Ref+wish.Path != "":
		return usageError("--ref and --path are for a git URL")
	case !hasSlash && strings.Trim(typed, ".") != "":
		wish.Name = typed
	case absent != nil:
		return usageError(fmt.Sprintf("there is no folder %q", typed), "A repository is given by its whole URL, such as https://HOST/PATH.")
	default:
		wish.Folder = realPath(desktop.Expand(typed))
	}
	return nil
}

// installed is a pinned skill, and where it lies.
type installed struct {
	hub.Shelf
	name string
}

// findSkills finds the pinned skills of these names, or all of them.
func findSkills(shelves func() ([]hub.Shelf, error), names []string) (found []installed, _ error) {
	all, err := shelves()
	if err != nil {
		return nil, err
	}
	for _, shelf := range all {
		skills, err := shelf.List()
		if err != nil {
			return nil, err
		}
		for _, s := range skills {
			if s.State != hub.Unpinned && (len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, s.Name) })) {
				found = append(found, installed{shelf, s.Name})
			}
		}
	}
	for _, name := range names {
		switch len(slices.DeleteFunc(slices.Clone(found), func(s installed) bool { return !strings.EqualFold(name, s.name) })) {
		case 0:
			return nil, fmt.Errorf("no skill named %.80q was installed with `bulkhead skill add`\n`bulkhead skill list` shows which were.", name)
		case 2:
			return nil, usageError("both you and the project have a skill named "+name, "Choose with --scope.")
		}
	}
	return found, nil
}

func (c *console) skillUpdateCommand() *cobra.Command {
	var ref string
	var yes, force bool
	cmd := &cobra.Command{Use: "update [NAME...]", Short: "Fetch installed skills again, and show what has changed", ValidArgsFunction: cobra.NoFileCompletions}
	shelves := c.addScope(cmd, "")
	cmd.Flags().StringVar(&ref, "ref", "", "move to this branch, tag or whole commit, `REF`")
	cmd.Flags().BoolVar(&force, "force", false, "also replace a skill that has edits, and keep that copy aside")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "update without asking")
	cmd.RunE = func(_ *cobra.Command, names []string) error {
		if ref != "" && len(names) == 0 {
			return usageError("--ref needs the names of the skills to move")
		}
		skills, err := findSkills(shelves, names)
		if err != nil || len(skills) == 0 {
			return c.say("No skill is installed.", err)
		}
		h, ctx, err := c.openHub(yes)
		if err != nil {
			return err
		}
		for _, s := range skills {
			if failed := c.say(h.Update(ctx, s.Shelf, s.name, ref, force)); ctx.Err() != nil || len(skills) == 1 {
				return failed
			} else if failed != nil {
				fmt.Fprint(c.stderr, c.style().Error(s.name+": "+failed.Error()))
				c.status = 1
			}
		}
		return nil
	}
	return cmd
}

func (c *console) skillRemoveCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{Use: "remove NAME...", Short: "Remove installed skills", Args: takes(1, math.MaxInt), ValidArgsFunction: cobra.NoFileCompletions}
	shelves := c.addScope(cmd, "")
	cmd.Flags().BoolVar(&force, "force", false, "also remove a skill that has edits, and keep that copy aside")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		skills, err := findSkills(shelves, names)
		for _, s := range skills {
			err = errors.Join(err, c.say(s.Remove(cmd.Context(), s.name, force)))
		}
		return err
	}
	return cmd
}

func (c *console) skillListCommand() *cobra.Command {
	var asJSON, check bool
	cmd := &cobra.Command{Use: "list", Short: "List installed skills, and say which have changed", Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions}
	shelves := c.addScope(cmd, "")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd.Flags().BoolVar(&check, "check", false, "exit with 1 if a pinned skill is changed or missing")
	cmd.RunE = func(*cobra.Command, []string) error {
		all, err := shelves()
		skills, rows, notes := []hub.Skill{}, [][]string{{"NAME", "SCOPE", "STATE", "COMMIT", "FROM"}}, ""
		for _, shelf := range all {
			more, failed := shelf.List()
			skills, err = append(skills, more...), errors.Join(err, failed)
		}
		for _, s := range skills {
			rows = append(rows, []string{s.Name, s.Scope, s.State, fmt.Sprintf("%.12s", s.Commit), hub.Origin(s.Source)})
			if check && (s.State == hub.Changed || s.State == hub.Missing) {
				c.status = 1
			}
			for _, edit := range s.Edits {
				notes += show.Line(s.Name+": "+edit) + "\n"
			}
		}
		switch {
		case asJSON:
			return cmp.Or(c.print(show.JSON(skills, "  ")), err)
		case len(skills) == 0:
			return c.say("No skill is installed.", err)
		}
		return cmp.Or(c.print(table(rows)+notes, nil), err)
	}
	return cmd
}
