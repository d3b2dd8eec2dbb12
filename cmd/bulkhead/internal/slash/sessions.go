package slash

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
)

const maxSessionsListed = 20

func newSession(ctx context.Context, s Surface, _ string) error { return s.Reopen(ctx, api.Open{}) }

func clearSession(ctx context.Context, s Surface, _ string) error {
	s.Clear()
	return s.Reopen(ctx, api.Open{})
}

func title(summary history.Summary) string {
	return show.Clip(show.Line(strings.Join(strings.Fields(cmp.Or(summary.Name, summary.Prompt)), " ")), 60)
}

func when(summary history.Summary) string { return summary.Updated.Local().Format("2006-01-02 15:04") }

func sessions(_ context.Context, s Surface, _ string) error {
	current := s.State().Session
	all, err := history.List(current.Workspace)
	if err != nil {
		return err
	} else if len(all) == 0 {
		s.Say("This workspace has no session with a prompt yet.")
		return nil
	}
	var out strings.Builder
	for _, summary := range all[:min(len(all), maxSessionsListed)] {
		mark := " "
		if summary.ID == current.ID {
			mark = "*"
		}
		fmt.Fprintf(&out, "%s %s  %s  %s\n", mark, summary.ID, when(summary), title(summary))
	}
	if more := len(all) - maxSessionsListed; more > 0 {
		fmt.Fprintf(&out, "  and %d more\n", more)
	}
	s.Say(out.String() + "/resume opens one.")
	return nil
}

func resume(ctx context.Context, s Surface, which string) error {
	current := s.State().Session
	if which != "" {
		found, err := history.Find(which)
		switch {
		case err != nil:
			return err
		case found.ID == current.ID:
			return errors.New("that is this session")
		case found.Workspace != current.Workspace && found.Problem == "":
			return fmt.Errorf("that session belongs to %s\nStart Bulkhead there.", found.Workspace)
		}
		return s.Reopen(ctx, api.Open{Resume: found.ID})
	}
	all, err := history.List(current.Workspace)
	if err != nil {
		return err
	}
	if all = slices.DeleteFunc(all, func(summary history.Summary) bool { return summary.ID == current.ID }); len(all) == 0 {
		return errors.New("this workspace has no other session")
	}
	choices := make([]Choice, len(all))
	for i, summary := range all {
		choices[i] = Choice{Label: title(summary), Detail: when(summary) + "  " + summary.ID}
	}
	picked, err := s.Pick(ctx, "Resume which session?", choices)
	if err != nil {
		return err
	}
	return s.Reopen(ctx, api.Open{Resume: all[picked].ID})
}

func fork(ctx context.Context, s Surface, name string) error {
	state := s.State()
	if state.Turns == 0 {
		return errors.New("this session has nothing to copy yet")
	}
	if err := s.Reopen(ctx, api.Open{Resume: state.Session.ID, Fork: true}); err != nil {
		return err
	}
	s.Say("This is a copy of session " + state.Session.ID + ". Both work on the same files.")
	if name == "" {
		return nil
	}
	return rename(ctx, s, name)
}

func rename(ctx context.Context, s Surface, name string) (err error) {
	if name == "" {
		if name, err = input(ctx, s, "A name for this session"); err != nil {
			return err
		}
	}
	event, err := s.Request(ctx, api.Request{Rename: &name}, api.EventSession)
	if err == nil {
		s.Say("This session is named " + event.Session.Name + ".")
	}
	return err
}

func export(_ context.Context, s Surface, args string) error {
	session := s.State().Session
	path, format := desktop.Expand(pathArg(args)), "markdown"
	base, where := session.Workspace, ""
	if show.Host(base) != "" { // the conversation stays on this machine
		here, err := os.Getwd()
		if base, where = here, " on this machine"; err != nil {
			return fmt.Errorf("cannot export this session: %w", err)
		}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "bulkhead-"+session.ID+time.Now().Format("-150405")+".md")
	}
	if strings.EqualFold(filepath.Ext(path), ".json") {
		format = "json"
	}
	var text bytes.Buffer
	if err := history.Export(session.ID, format, &text); err != nil {
		return err
	}
	file, err := create(base, filepath.Clean(path))
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is\nName another file.", path)
	} else if err == nil {
		_, err = text.WriteTo(file)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot export this session: %w", err)
	}
	s.Say("Wrote " + path + where)
	return nil
}

// create follows no link out of the workspace, since a worker may have made it.
func create(workspace, path string) (*os.File, error) {
	const how = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	rel, err := filepath.Rel(workspace, path)
	if err != nil || !filepath.IsLocal(rel) {
		if desktop.Inside(workspace, path) {
			return nil, errors.New("that path leads through the workspace by a link")
		}
		return os.OpenFile(path, how, 0o600)
	}
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(rel, how, 0o600)
}

// pathArg takes a path as it is typed, quoted, or completed after an @.
func pathArg(args string) string { return unquote(strings.TrimPrefix(args, "@")) }
