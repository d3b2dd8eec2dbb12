package agent

import (
	"math"

	"bulkhead/workers/agent/internal/compact"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// measure is the size of the next request, in bytes.
type measure struct {
	system, tools, summary, prompts, answers, results int
	gauge                                             compact.Gauge
}

func (m measure) head() int     { return m.system + m.tools }
func (m measure) history() int  { return m.summary + m.prompts + m.answers + m.results }
func (m measure) tokens() int64 { return m.gauge.Estimate(m.head() + m.history()) }

func (s *session) measure() (m measure) {
	h := &s.history
	opening, current := h.epoch, h.epoch != nil && h.epoch.Fingerprint == s.fingerprint
	if !current {
		opening = newEpoch(s.inUse())
	}
	m.system = len(opening.System)
	for _, tool := range opening.Tools {
		m.tools += wrappingSize + len(tool.Description) + len(tool.Schema)
	}
	for i, e := range h.entries {
		if e.counted > 0 && i >= h.inherited && current {
			m.gauge = compact.Gauge{Bytes: m.head() + m.history(), Tokens: e.counted}
		}
		switch own, results := e.size(); {
		case e.answer != nil:
			if unseen, _ := e.resultImages(); s.info.Blind {
				results -= unseen * imageSize
			}
			m.answers, m.results = m.answers+own, m.results+results
		case e.from == fromCompaction:
			m.summary += own
		default:
			m.prompts += own
		}
	}
	return m
}

// threshold is the number of tokens at which to compact, or zero if the window is not known.
func (s *session) threshold() int64 {
	reserve := int64(s.model.MaxOutputTokens)
	if s.model.Protocol == wire.Responses && s.window() == int64(s.info.Context) {
		reserve = int64(s.info.MaxOutput) // OpenAI sets it aside, whatever is asked for
	}
	return compact.Threshold(s.window(), reserve)
}

// room is how many bytes of history fit under the threshold.
func (s *session) room(m measure) int {
	if s.window() == 0 {
		return math.MaxInt32 / 4
	}
	return max(m.gauge.Size(s.threshold())-m.head(), compact.MinRoom)
}

// crowded reports whether to compact before the next request.
func (t *turn) crowded() bool {
	if t.window() == 0 || !t.history.answered {
		return false
	}
	m, at := t.measure(), t.threshold()
	if t.putOff {
		at += (t.window() - at) / 2
	}
	if (compact.Gauge{}).Estimate(m.head()+compact.MinRoom) > at {
		t.warnOnce("cramped", "the system prompt and the tools leave little of the context window for the work\nRaise context_window, or offer fewer tools with --tools.")
		return m.history() > compact.MinRoom
	}
	return m.tokens() >= at
}

// report says where the tokens of the next request go.
func (s *session) report() *relayed.Context {
	m := s.measure()
	report := &relayed.Context{Window: s.window(), CompactAt: s.threshold()}
	for _, part := range []struct {
		name string
		size int
	}{{"System prompt", m.system}, {"Tools", m.tools}, {"Summary", m.summary}, {"Prompts", m.prompts}, {"Answers", m.answers}, {"Tool results", m.results}} {
		if part.size > 0 {
			share := float64(part.size) / float64(m.head()+m.history())
			report.Parts = append(report.Parts, relayed.Share{Name: part.name, Tokens: int64(math.Round(share * float64(m.tokens())))})
		}
	}
	return report
}
