// Package models knows the prices and limits of hosted models. Its table is
// generated from Charm's catwalk (MIT licence) and is trusted as built.
package models

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"bulkhead/workers/sdk/wire"
)

//go:generate go run ./gen table.tsv

// The table is searched as text, so it costs nothing at start-up.
//
//go:embed table.tsv
var table string

// Info is what is known of a model. It is zero for an unknown one.
type Info struct {
	// Price is nil when it is not known.
	Price     *wire.Price
	Context   int
	MaxOutput int
	Reasons   bool
	// Blind says that it is known to take no image.
	Blind bool
	// Efforts lists the reasoning efforts that the model takes, lowest first.
	Efforts []string
}

// Lookup describes a model. The user's own price wins over the table's.
func Lookup(model wire.Model) Info {
	info := find(maker(model))
	switch {
	case model.Price != nil:
		info.Price = model.Price
	case model.Provider == "ollama" && !strings.HasSuffix(model.ID, "cloud"):
		info.Price = &wire.Price{}
	}
	return info
}

// maker names a model on a cloud as its maker does, whose list price is then the estimate.
func maker(model wire.Model) (provider, id string) {
	switch at := strings.Index(model.ID, "claude-"); {
	case model.Provider == "azure":
		return "openai", model.ID
	case model.Provider != "bedrock" && model.Provider != "vertex":
		return model.Provider, model.ID
	case at >= 0:
		id, _, _ = strings.Cut(model.ID[at:], "-v")
		return "anthropic", strings.Replace(id, "@", "-", 1)
	}
	return "gemini", strings.TrimPrefix(model.ID, "google/")
}

func find(provider, id string) Info {
	_, rest, found := strings.Cut(table, "\n"+provider+"\t"+id+"\t")
	if !found {
		return Info{}
	}
	line, _, _ := strings.Cut(rest, "\n")
	fields := strings.Split(line, "\t")
	var n [6]float64
	if len(fields) != len(n)+2 {
		return Info{}
	}
	for i := range n {
		n[i], _ = strconv.ParseFloat(fields[i], 64) // a test checks every row
	}
	info := Info{Context: int(n[4]), MaxOutput: int(n[5]), Reasons: fields[6] != "no", Blind: fields[7] == "no"}
	if n[0] >= 0 {
		info.Price = &wire.Price{Input: n[0], Output: n[1], CacheRead: n[2], CacheWrite: n[3]}
	}
	if !slices.Contains([]string{"yes", "no"}, fields[6]) {
		info.Efforts = strings.Split(fields[6], ",")
	}
	return info
}

// costOf is what usage costs at a price, in US dollars.
func costOf(price wire.Price, usage wire.Usage) float64 {
	return (price.Input*float64(usage.InputTokens) + price.Output*float64(usage.OutputTokens) +
		price.CacheRead*float64(usage.CacheReadTokens) + price.CacheWrite*float64(usage.CacheWriteTokens)) / 1e6
}

// Bill is what a request cost. The user's price comes first, then the provider's own figure, then the table.
func (i Info) Bill(model wire.Model, usage wire.Usage) float64 {
	if i.Price != nil && (usage.Cost == 0 || model.Price != nil) {
		return costOf(*i.Price, usage)
	}
	return usage.Cost
}
