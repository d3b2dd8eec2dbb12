package models

import (
	"strconv"
	"strings"
	"testing"

	"bulkhead/workers/sdk/wire"
)

func TestEveryRowIsSound(t *testing.T) {
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Split(line, "\t")
		for _, field := range fields[2:8] {
			if _, err := strconv.ParseFloat(field, 64); err != nil {
				t.Error(err)
			}
		}
		info := find(fields[0], fields[1])
		if price := info.Price; info.Context <= 0 || price != nil && (price.CacheRead > price.Input || price.CacheWrite < price.Input) {
			t.Errorf("unsound: %s", line)
		}
	}
}

func TestPrices(t *testing.T) {
	for model, want := range map[wire.Model]*wire.Price{
		{Provider: "anthropic", ID: "claude-haiku-4-5"}:                          {Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25},
		{Provider: "openai", ID: "gpt-5.4"}:                                      {Input: 2.5, Output: 15, CacheRead: 0.25, CacheWrite: 2.5},
		{Provider: "openai", ID: "gpt-4o"}:                                       {Input: 2.5, Output: 10, CacheRead: 1.25, CacheWrite: 2.5},
		{Provider: "bedrock", ID: "eu.anthropic.claude-haiku-4-5-20251001-v1:0"}: {Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25},
		{Provider: "vertex", ID: "claude-haiku-4-5@20251001"}:                    {Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25},
		{Provider: "azure", ID: "gpt-4o"}:                                        {Input: 2.5, Output: 10, CacheRead: 1.25, CacheWrite: 2.5},
		{Provider: "azure", ID: "our-deployment"}:                                nil,
		{Provider: "ollama", ID: "qwen3"}:                                        {},
		{Provider: "ollama", ID: "qwen3:cloud"}:                                  nil,
		{Provider: "openai", ID: "gpt"}:                                          nil,
		{Provider: "compatible", ID: "gpt-4o"}:                                   nil,
	} {
		if got := Lookup(model).Price; (got == nil) != (want == nil) || got != nil && *got != *want {
			t.Errorf("%s: got %+v", model.ID, got)
		}
	}
}
