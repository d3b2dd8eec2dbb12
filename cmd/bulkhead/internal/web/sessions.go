package web

import (
	"cmp"
	"net/http"
	"slices"

	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/supervisor/api"
)

func showToken(c *call) error {
	token := c.token
	token.Hash = ""
	return reply(c, http.StatusOK, token)
}

func listSessions(c *call) error {
	limit, err := c.number("limit", 100, 1, 1000)
	if err != nil {
		return err
	}
	offset, err := c.number("offset", 0, 0, 1<<30)
	if err != nil {
		return err
	}
	all := []host.Info{}
	for _, workspace := range c.workspaces {
		some, err := c.Host.List(c.capFor(workspace))
		if err != nil {
			return err
		}
		all = append(all, some...)
	}
	others, whole := c.sessionsElsewhere()
	all = append(all, others...)
	slices.SortStableFunc(all, func(a, b host.Info) int { return b.Updated.Compare(a.Updated) })
	return reply(c, http.StatusOK, struct {
		Sessions []host.Info `json:"sessions"`
		Total    int         `json:"total"`
		Partial  bool        `json:"partial,omitempty"`
	}{all[min(offset, len(all)):min(offset+limit, len(all))], len(all), !whole})
}

func createSession(c *call) error {
	wish, err := body[struct {
		Workspace string `json:"workspace"`
		Profile   string `json:"profile"`
	}](c)
	if err == nil {
		err = c.narrow(wish.Workspace)
	}
	if err != nil {
		return err
	}
	who := c.capFor(c.workspaces[0])
	if host.Rank(wish.Profile) > host.Rank(who.Profile) {
		return fault(http.StatusForbidden, "the profile %s is beyond this token's, which is %s", wish.Profile, who.Profile)
	}
	who.Profile = cmp.Or(wish.Profile, who.Profile)
	if c.session, err = c.Host.Create(who); err != nil {
		return err
	}
	c.w.Header().Set("Location", prefix+"/sessions/"+c.session.ID())
	return describe(c, http.StatusCreated)
}

func showSession(c *call) error { return describe(c, http.StatusOK) }

func describe(c *call, status int) error {
	info, err := c.session.Info()
	if err != nil {
		return err
	}
	return reply(c, status, info)
}

func sendPrompt(c *call) error {
	prompt, err := body[struct {
		Text string `json:"text"`
	}](c)
	if err != nil {
		return err
	}
	id, err := c.session.Prompt(prompt.Text)
	if err != nil {
		return err
	}
	return reply(c, http.StatusAccepted, map[string]int64{"event_id": id})
}

func listApprovals(c *call) error {
	return reply(c, http.StatusOK, map[string][]host.Event{"approvals": c.session.Pending()})
}

func answerApproval(c *call) error {
	answer, err := body[struct {
		Choice api.Choice `json:"choice"`
		Note   string     `json:"note"`
	}](c)
	if err == nil {
		err = c.session.Answer(api.Answer{Call: c.r.PathValue("call"), Choice: answer.Choice, Note: answer.Note})
	}
	return noContent(c, err)
}

func cancelTurn(c *call) error { return noContent(c, c.session.Cancel()) }

func noContent(c *call, err error) error {
	if err == nil {
		c.w.WriteHeader(http.StatusNoContent)
	}
	return err
}
