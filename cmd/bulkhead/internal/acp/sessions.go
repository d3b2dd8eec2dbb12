package acp

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	proto "github.com/coder/acp-go-sdk"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/storage"
	"bulkhead/supervisor/api"
)

const (
	// maxSessions is how many may be open at once, and pageSize how many one answer lists.
	maxSessions, pageSize = 64, 100
)

// wish is what an editor says of a session that it wants.
type wish struct {
	cwd     string
	more    []string
	servers []proto.McpServer
}

func (a *agent) NewSession(ctx context.Context, r proto.NewSessionRequest) (proto.NewSessionResponse, error) {
	s, err := a.begin(ctx, wish{r.Cwd, r.AdditionalDirectories, r.McpServers}, api.Open{})
	if err != nil {
		return proto.NewSessionResponse{}, worded(err)
	}
	known := a.stream.answered(s.id)
	go func() {
		select {
		case <-known:
			s.introduce()
		case <-s.life.Done():
		}
	}()
	info := s.State().Session
	return proto.NewSessionResponse{SessionId: s.id, Modes: modes(info), ConfigOptions: options(info)}, nil
}

func (a *agent) LoadSession(ctx context.Context, r proto.LoadSessionRequest) (proto.LoadSessionResponse, error) {
	info, err := a.resume(ctx, r.SessionId, wish{r.Cwd, r.AdditionalDirectories, r.McpServers}, true)
	return proto.LoadSessionResponse{Modes: modes(info), ConfigOptions: options(info)}, worded(err)
}

func (a *agent) ResumeSession(ctx context.Context, r proto.ResumeSessionRequest) (proto.ResumeSessionResponse, error) {
	info, err := a.resume(ctx, r.SessionId, wish{r.Cwd, r.AdditionalDirectories, r.McpServers}, false)
	return proto.ResumeSessionResponse{Modes: modes(info), ConfigOptions: options(info)}, worded(err)
}

func (a *agent) resume(ctx context.Context, id proto.SessionId, w wish, replay bool) (api.SessionInfo, error) {
	if _, err := saved(id); err != nil {
		return api.SessionInfo{}, err
	}
	s, _ := a.session(id)
	// One that is open stays so if nothing would differ. Closed, it would lose its jobs and the approvals for the session.
	if s == nil || s.ended() || !s.wished.same(w) {
		if s != nil {
			s.close()
		}
		var err error
		if s, err = a.begin(ctx, w, api.Open{Resume: string(id)}); err != nil {
			return api.SessionInfo{}, err
		}
	}
	if err := s.recall(replay); err != nil {
		s.close()
		return api.SessionInfo{}, err
	}
	go s.introduce()
	return s.State().Session, nil
}

// saved finds a session by its whole id, and never by a name or the start of one.
func saved(id proto.SessionId) (history.Summary, error) {
	found, err := history.Find(string(id))
	if err != nil || found.ID != string(id) {
		return found, fault(codeNotFound, "there is no session %.80q\nA session that never had a prompt is not kept.", id)
	}
	return found, nil
}

// begin opens a session as the editor wishes.
func (a *agent) begin(ctx context.Context, w wish, which api.Open) (*session, error) {
	flags, err := a.flagsFor(w.cwd)
	if err != nil {
		return nil, err
	}
	flags, warnings := withServers(flags, w.servers)
	if len(w.more) > 0 {
		warnings = append(warnings, "the editor's other folders are not opened to the model\nStart Bulkhead with --allow-read or --allow-write for each.")
	}
	return a.start(ctx, w, flags, which, warnings)
}

// flagsFor makes the editor's folder the workspace, unless the command line has named one.
func (a *agent) flagsFor(cwd string) (api.Flags, error) {
	flags := a.Flags
	if !filepath.IsAbs(cwd) {
		return flags, fault(codeParams, "cwd must be an absolute path, and is %.200q", cwd)
	} else if a.fixed() {
		return flags, nil
	}
	flags.Workspace = cwd
	// The supervisor would take the flag as the user's word, and an editor with no project names the home folder.
	home, _ := os.UserHomeDir()
	home, _ = filepath.EvalSymlinks(home)
	if dir := a.Workspace(flags); dir != "" && (dir == home || dir == filepath.Dir(dir)) {
		return flags, fault(codeParams, "%s is too wide for a workspace: every file in it would be open to the model\n"+
			"Open a project's folder, or say that you mean it with --workspace.", dir)
	}
	return flags, nil
}

func (a *agent) fixed() bool { return a.Flags.Workspace+a.Flags.Remote != "" }

func (a *agent) session(id proto.SessionId) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.sessions[id]; s != nil {
		return s, nil
	}
	return nil, fault(codeNotFound, "no session %.80q is open", id)
}

// live is session with a supervisor that runs: one that has died is started again.
func (a *agent) live(ctx context.Context, id proto.SessionId) (*session, error) {
	old, err := a.session(id)
	if err != nil || !old.ended() {
		return old, err
	}
	state := old.State()
	state.Flags.Mode = state.Session.Mode
	s, err := a.start(ctx, old.wished, state.Flags, api.Open{Resume: string(id)}, nil)
	if err == nil {
		err = s.recall(false)
	}
	return s, err
}

func (a *agent) CloseSession(_ context.Context, r proto.CloseSessionRequest) (proto.CloseSessionResponse, error) {
	s, err := a.session(r.SessionId)
	if err == nil {
		s.close()
	}
	return proto.CloseSessionResponse{}, err
}

// DeleteSession succeeds for a session that is gone already.
func (a *agent) DeleteSession(_ context.Context, r proto.DeleteSessionRequest) (_ proto.DeleteSessionResponse, err error) {
	if s, unknown := a.session(r.SessionId); unknown == nil {
		s.close()
	}
	if found, gone := saved(r.SessionId); gone == nil {
		err = storage.Delete(found)
	}
	return proto.DeleteSessionResponse{}, worded(err)
}

// ListSessions lists those that this command line could load.
func (a *agent) ListSessions(_ context.Context, r proto.ListSessionsRequest) (proto.ListSessionsResponse, error) {
	list := proto.ListSessionsResponse{Sessions: []proto.SessionInfo{}}
	flags, cwd, workspace := a.Flags, *cmp.Or(r.Cwd, new("")), ""
	from, err := strconv.Atoi(*cmp.Or(r.Cursor, new("0")))
	switch {
	case err != nil || from < 0:
		return list, fault(codeParams, "that is not a cursor of Bulkhead's")
	case cwd != "" && !filepath.IsAbs(cwd):
		return list, fault(codeParams, "cwd must be an absolute path, and is %.200q", cwd)
	case a.fixed():
		workspace = cmp.Or(a.Workspace(flags), flags.Workspace)
	case cwd != "":
		flags.Workspace = cwd
		workspace = cmp.Or(a.Workspace(flags), cwd)
	}
	all, err := history.List(workspace)
	all = slices.DeleteFunc(all, func(s history.Summary) bool { return s.RemoteDir != "" && flags.Remote == "" })
	if all = all[min(from, len(all)):]; len(all) > pageSize {
		all, list.NextCursor = all[:pageSize], new(strconv.Itoa(from+pageSize))
	}
	for _, s := range all {
		list.Sessions = append(list.Sessions, proto.SessionInfo{
			SessionId: proto.SessionId(s.ID), Cwd: cmp.Or(cwd, s.RemoteDir, s.Workspace),
			Title: new(title(cmp.Or(s.Name, s.Prompt))), UpdatedAt: new(s.Updated.Format(time.RFC3339)),
		})
	}
	return list, worded(err)
}

func title(text string) string {
	return show.Clip(show.Line(strings.Join(strings.Fields(text[:min(len(text), 1<<10)]), " ")), 80)
}
