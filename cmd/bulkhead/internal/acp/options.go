package acp

import (
	"cmp"
	"context"
	"strings"

	proto "github.com/coder/acp-go-sdk"

	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/policy"
	"bulkhead/supervisor/api"
)

// The options that an editor can set. Some editors know only modes, and some only options, so the mode is both.
const modeOption, profileOption = "mode", "profile"

func modeOf(info api.SessionInfo) string { return cmp.Or(info.Mode, string(policy.ModeAgent)) }

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func modes(info api.SessionInfo) *proto.SessionModeState {
	state := &proto.SessionModeState{CurrentModeId: proto.SessionModeId(modeOf(info))}
	for _, m := range slash.Modes() {
		state.AvailableModes = append(state.AvailableModes, proto.SessionMode{Id: proto.SessionModeId(m.Label), Name: capital(m.Label), Description: new(capital(m.Detail))})
	}
	return state
}

func options(info api.SessionInfo) []proto.SessionConfigOption {
	mode := option(modeOption, modeOf(info), slash.Modes())
	mode.Select.Category = new(proto.SessionConfigOptionCategoryMode)
	return []proto.SessionConfigOption{mode, option(profileOption, info.Profile, slash.Profiles())}
}

func option(id, current string, choices []slash.Choice) proto.SessionConfigOption {
	var values proto.SessionConfigSelectOptionsUngrouped
	for _, c := range choices {
		values = append(values, proto.SessionConfigSelectOption{Value: proto.SessionConfigValueId(c.Label), Name: capital(c.Label), Description: new(capital(c.Detail))})
	}
	o := proto.NewSessionConfigOptionSelect(proto.SessionConfigValueId(current), proto.SessionConfigSelectOptions{Ungrouped: &values})
	o.Select.Id, o.Select.Name = proto.SessionConfigId(id), capital(id)
	return o
}

func (a *agent) SetSessionMode(ctx context.Context, r proto.SetSessionModeRequest) (proto.SetSessionModeResponse, error) {
	_, err := a.set(ctx, r.SessionId, modeOption, string(r.ModeId))
	return proto.SetSessionModeResponse{}, worded(err)
}

func (a *agent) SetSessionConfigOption(ctx context.Context, r proto.SetSessionConfigOptionRequest) (proto.SetSessionConfigOptionResponse, error) {
	if r.ValueId == nil {
		return proto.SetSessionConfigOptionResponse{}, fault(codeParams, "no option is a switch")
	}
	info, err := a.set(ctx, r.ValueId.SessionId, string(r.ValueId.ConfigId), string(r.ValueId.Value))
	return proto.SetSessionConfigOptionResponse{ConfigOptions: options(info)}, worded(err)
}

// set checks what it can itself, since the supervisor's error could be taken for that of a prompt.
func (a *agent) set(ctx context.Context, id proto.SessionId, name, value string) (api.SessionInfo, error) {
	s, err := a.live(ctx, id)
	if err != nil {
		return api.SessionInfo{}, err
	}
	among := func(choices []slash.Choice) (found bool) {
		for _, c := range choices {
			found = found || c.Label == value
		}
		return found
	}
	switch state := s.State(); {
	case name == modeOption && among(slash.Modes()):
		_, err = s.Request(ctx, api.Request{Mode: value}, api.EventMode)
	case name != profileOption || !among(slash.Profiles()):
		err = fault(codeParams, "there is no %.40s %.40q", name, value)
	case state.Busy:
		err = fault(codeRequest, "the profile cannot change during a turn\nWait for the turn to end, or cancel it.")
	default:
		state.Flags.Profile = value
		_, err = s.Request(ctx, api.Request{Configure: &state.Flags}, api.EventSession)
	}
	return s.State().Session, err
}
