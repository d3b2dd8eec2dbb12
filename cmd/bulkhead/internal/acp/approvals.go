package acp

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	proto "github.com/coder/acp-go-sdk"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// errDismissed is the editor's word that the user has cancelled the turn.
var errDismissed = errors.New("the question was dismissed")

// ask puts an approval to the editor. The lock is held, and is not waited with.
func (s *session) ask(asked api.Call, approval api.Approval) {
	card := s.approvalCard(asked, approval)
	s.open(&call{Call: asked}, card)
	ctx, withdraw := context.WithCancel(s.life)
	s.questions[asked.ID] = withdraw
	go func() {
		answer, err := s.answerTo(ctx, asked, approval, card)
		switch {
		case ctx.Err() != nil: // it has been decided some other way
		case errors.Is(err, errDismissed):
			s.supervisor.Send(api.Request{Interrupt: true})
		case err != nil:
			s.locked(func() { s.warn("the editor gave no answer, so the call is refused: " + err.Error()) })
			s.supervisor.Send(api.Request{Answer: &api.Answer{Call: asked.ID, Choice: api.No, By: "editor"}})
		default:
			answer.Call, answer.By = asked.ID, "editor"
			s.supervisor.Send(api.Request{Answer: &answer})
		}
	}()
}

func (s *session) withdraw(call string) {
	if withdraw := s.questions[call]; withdraw != nil {
		withdraw()
		delete(s.questions, call)
	}
}

// approvalCard leaves nothing out of the call, and nothing in it unseen.
func (t *transcript) approvalCard(asked api.Call, approval api.Approval) proto.SessionUpdateToolCall {
	info, card := t.state.Session, t.card(asked)
	question, lines, _ := show.Question(asked, approval, show.Root(info))
	question = show.From(show.Placed(question, asked, approval, info), asked)
	if approval.Access != nil { // the arguments are the model's wish, and this is what a yes would grant
		card.Title = span(question)
	}
	body := strings.Join(lines, "\n")
	var remarks []string
	if show.Exact(body) != body {
		remarks = append(remarks, escapesRemark)
	}
	if weak, _ := firstLine(show.Weakness(info.Sandbox)); weak != "" {
		remarks = append(remarks, "warning: "+weak)
	}
	if asked.Tool != show.AskUser && asked.Tool != show.ExitPlanMode {
		remarks = append(remarks, "Asked because "+show.Why(asked.Reason))
	}
	if approval.Rule != "" {
		remarks = append(remarks, "For the session or always, it would allow: "+show.Line(approval.Rule))
	}
	card.Content = slices.Concat(block(question), block(show.Exact(body)), card.Content, block(strings.Join(remarks, "\n")))
	return card
}

func (s *session) answerTo(ctx context.Context, asked api.Call, approval api.Approval, card proto.SessionUpdateToolCall) (api.Answer, error) {
	once := proto.PermissionOption{OptionId: proto.PermissionOptionId(api.Once), Name: "Allow once", Kind: proto.PermissionOptionKindAllowOnce}
	no := proto.PermissionOption{OptionId: proto.PermissionOptionId(api.No), Name: "No", Kind: proto.PermissionOptionKindRejectOnce}
	switch asked.Tool {
	case show.AskUser:
		return s.reply(ctx, asked, card)
	case show.ExitPlanMode:
		once.Name, no.Name = "Carry out this plan", "Keep planning"
	case "forget", "wipe_memory": // their arguments do not say what would be lost
		all, _ := slash.Answer[[]relayed.Memory](s.Request(ctx, slash.Question(relayed.ServiceMemory, relayed.MemoryRequest{}), api.EventConsulted))
		for _, memory := range show.Erased(asked, all) {
			card.Content = append(card.Content, block(show.Exact(memory.Text))...)
		}
	}
	choices := []proto.PermissionOption{once, no}
	if rule := show.Clip(show.Line(approval.Rule), 80); rule != "" {
		choices = []proto.PermissionOption{
			once,
			{OptionId: proto.PermissionOptionId(api.Session), Name: "For this session: " + rule, Kind: proto.PermissionOptionKindAllowAlways},
			{OptionId: proto.PermissionOptionId(api.Always), Name: "Always: " + rule, Kind: proto.PermissionOptionKindAllowAlways},
			no,
		}
	}
	picked, err := s.choose(ctx, card, choices)
	return api.Answer{Choice: api.Choice(choices[picked].OptionId)}, err
}

// reply answers ask_user: in a form if the editor has them, and otherwise by a choice among the model's options.
func (s *session) reply(ctx context.Context, asked api.Call, card proto.SessionUpdateToolCall) (api.Answer, error) {
	question, options := show.Asked(asked)
	if s.hasForms() {
		typed, err := s.form(ctx, show.Exact(question), options)
		if err == nil && typed == "" {
			return api.Answer{Choice: api.No}, nil
		}
		return api.Answer{Choice: api.Once, Note: typed}, err
	}
	choices := append(numbered(options), proto.PermissionOption{OptionId: "later", Name: "Answer in my next message", Kind: proto.PermissionOptionKindRejectOnce})
	picked, err := s.choose(ctx, card, choices)
	if err == nil && picked < len(options) {
		return api.Answer{Choice: api.Once, Note: options[picked]}, nil
	}
	return api.Answer{Choice: api.No, Note: "I will answer in my next message. End your turn with the question."}, err
}

func numbered(names []string) (choices []proto.PermissionOption) {
	for i, name := range names {
		choices = append(choices, proto.PermissionOption{OptionId: proto.PermissionOptionId(strconv.Itoa(i + 1)), Name: show.Line(name), Kind: proto.PermissionOptionKindAllowOnce})
	}
	return choices
}

// choose returns the index of the user's choice. The request repeats all of the card, since some editors show only that.
func (s *session) choose(ctx context.Context, card proto.SessionUpdateToolCall, choices []proto.PermissionOption) (int, error) {
	about := proto.ToolCallUpdate{
		ToolCallId: card.ToolCallId, Title: proto.PatchSet(card.Title), Kind: proto.PatchSet(card.Kind), Status: proto.PatchSet(card.Status), Content: proto.PatchSet(card.Content),
	}
	if card.RawInput != nil {
		about.Name, about.RawInput = proto.PatchSet(*card.Name), proto.PatchSet(card.RawInput)
	}
	if card.Locations != nil {
		about.Locations = proto.PatchSet(card.Locations)
	}
	response, err := s.agent.editor.RequestPermission(ctx, proto.RequestPermissionRequest{SessionId: s.id, ToolCall: about, Options: choices})
	if err != nil {
		return 0, plain(err)
	} else if response.Outcome.Cancelled != nil {
		return 0, errDismissed
	}
	chosen := response.Outcome.Selected
	if at := slices.IndexFunc(choices, func(c proto.PermissionOption) bool { return chosen != nil && c.OptionId == chosen.OptionId }); at >= 0 {
		return at, nil
	}
	return 0, errors.New("it chose what was not offered")
}

// plain is an editor's error without its JSON.
func plain(err error) error {
	if failure, ok := errors.AsType[*proto.RequestError](err); ok {
		return errors.New(failure.Message)
	}
	return err
}

func (s *session) hasForms() bool {
	offered := s.agent.offers.Load().Elicitation
	return offered != nil && offered.Form != nil
}

// form asks for a line of text, or one of some options. The answer is empty if the user gives none.
func (s *session) form(ctx context.Context, question string, options []string) (string, error) {
	own := &proto.ElicitationPropertySchemaString{Type: "string", Title: new("Your answer")}
	fields := map[string]proto.ElicitationPropertySchema{"text": {String: own}}
	if len(options) > 0 {
		choice := &proto.ElicitationPropertySchemaString{Type: "string", Title: new("Choose")}
		for _, option := range options {
			choice.OneOf = append(choice.OneOf, proto.EnumOption{Const: option, Title: show.Line(option)})
		}
		fields["choice"], own.Title = proto.ElicitationPropertySchema{String: choice}, new("Or say it in your own words")
	}
	response, err := s.agent.editor.CreateElicitation(ctx, proto.CreateElicitationRequest{Form: &proto.CreateElicitationForm{
		Mode: "form", Message: question, Session: &proto.ElicitationSessionScope{SessionId: s.id},
		RequestedSchema: proto.ElicitationSchema{Type: proto.ElicitationSchemaTypeObject, Properties: fields},
	}})
	if err != nil || response.Accept == nil {
		return "", plain(err)
	}
	var parts []string
	for _, field := range []string{"choice", "text"} {
		if value := response.Accept.Content[field].String; value != nil {
			parts = append(parts, string(*value))
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n")), nil
}
