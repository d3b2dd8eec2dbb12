package provider

import (
	"cmp"
	"strings"
)

// reasoningDetail is OpenRouter's wrapping of another provider's reasoning.
type reasoningDetail struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     int    `json:"index"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

type openDetail struct {
	reasoningDetail
	text, summary strings.Builder
}

// reasoningDetails joins streamed fragments, since a signature covers the whole text.
type reasoningDetails []*openDetail

// add returns how much more is now kept.
func (all *reasoningDetails) add(piece reasoningDetail) (size int) {
	var last *openDetail
	if len(*all) > 0 {
		last = (*all)[len(*all)-1]
	}
	if last == nil || last.Type != piece.Type || last.Index != piece.Index || last.Signature != "" || piece.Data != "" {
		last = &openDetail{reasoningDetail: piece}
		*all, size = append(*all, last), partCost+len(piece.Type)
	}
	before := len(last.ID) + len(last.Format)
	if size > 0 {
		before = 0
	}
	last.ID, last.Format, last.Signature = cmp.Or(last.ID, piece.ID), cmp.Or(last.Format, piece.Format), piece.Signature
	last.text.WriteString(piece.Text)
	last.summary.WriteString(piece.Summary)
	return size + len(last.ID) + len(last.Format) - before + len(piece.Text) + len(piece.Summary) + len(piece.Data) + len(piece.Signature)
}

// signed leaves out Claude's and Gemini's unsigned text, which they would refuse.
func (all reasoningDetails) signed() []string {
	var kept []string
	for _, detail := range all {
		signs := strings.HasPrefix(detail.Format, "anthropic") || strings.HasPrefix(detail.Format, "google")
		if signs && detail.Signature == "" && detail.Data == "" {
			continue
		}
		detail.Text, detail.Summary = detail.text.String(), detail.summary.String()
		kept = append(kept, string(encode(detail.reasoningDetail)))
	}
	return kept
}
