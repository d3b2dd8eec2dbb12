package agent

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// shot is the base64 of a PNG, which differs with its width.
func shot(width int) string {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1)))
	return base64.StdEncoding.EncodeToString(data.Bytes())
}

// shooting makes each call answer with so many images, of widths from 1 up.
func (r *rig) shooting(each int) {
	taken := 0
	r.tools = func(wire.Request) (outcome wire.Outcome) {
		for range each {
			taken++
			outcome.Text, outcome.Images = "A screenshot.", append(outcome.Images, "data:image/png;base64,"+shot(taken))
		}
		return outcome
	}
}

func TestAResultsImagesReachTheModelInTheSameBytesAfterARebuild(t *testing.T) {
	eachModel(t, func(t *testing.T, model wire.Model) {
		two := reply{calls: []call{{"a", "browser", "{}"}, {"b", "browser", "{}"}}}
		r := newRig(t, model, two.as(model), says(model, "ok"), says(model, "again"))
		r.shooting(1)
		equal(t, r.ask("go").Text, "ok")
		has(t, r.last(), shot(1), shot(2))
		r.stop()
		equal(t, r.ask("more").Text, "again")
		r.wellFormed()
	})
}

func TestABadImageIsLeftOutWithANote(t *testing.T) {
	model := claude()
	r := newRig(t, model, uses(model, "mcp__paint__draw", "{}"), says(model, "ok"))
	r.tools = func(wire.Request) wire.Outcome {
		return wire.Outcome{IsError: true, Images: []string{"https://example.test/a.png", "data:image/png;base64,[redacted]",
			"data:image/png;base64," + shot(8001), "data:image/svg+xml;base64," + shot(2)[:8] + "\r\n" + shot(2)[8:]}}
	}
	equal(t, r.ask("go").Text, "ok")
	has(t, r.last(), `>\n[Image 1 of this result is not shown: it is not a PNG`, "Image 2 of this result is not shown: the image is damaged",
		"Image 3 of this result is not shown: it has 8001 by 1", `"media_type":"image/png","data":"`+shot(2), `"text":"Error: `)
	lacks(t, r.last(), "example.test", "svg", "is_error")
}

func TestAModelWithoutVisionGetsANote(t *testing.T) {
	known := wire.Model{Provider: "deepseek", Protocol: wire.ChatCompletions, ID: "deepseek-v4-pro"}
	r := newRig(t, known, uses(known, "browser", "{}"), says(known, "ok"))
	r.shooting(1)
	equal(t, r.ask("go").Text, "ok")
	has(t, r.last(), imagesUnseen)
	lacks(t, r.last(), shot(1))

	unknown := chat("compatible")
	r = newRig(t, unknown, uses(unknown, "browser", "{}"), status(400, `{"error":{"message":"image input is not supported"}}`), says(unknown, "ok"), says(unknown, "again"))
	r.shooting(1)
	equal(t, r.ask("go").Text, "ok")
	r.stop()
	equal(t, r.ask("more").Text, "again")
	has(t, r.sent()[1], shot(1))
	has(t, r.last(), imagesRefused)
	lacks(t, r.last(), shot(1))
}

func TestOldImagesMakeRoomForNewOnes(t *testing.T) {
	model := claude()
	r := newRig(t, model)
	for _, args := range []string{`{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`, `{"n":5}`, `{"n":6}`, `{"n":7}`} {
		r.then(uses(model, "browser", args))
	}
	r.then(says(model, "ok"), says(model, "again"))
	r.shooting(4)
	equal(t, r.ask("go").Text, "ok")
	for i, want := range []int{0, 4, 8, 12, 16, 20, 8, 12} {
		equal(t, strings.Count(r.sent()[i], `"type":"image"`), want)
	}
	equal(t, r.seen().epochs, 2)
	has(t, r.last(), imagesOld, shot(28))
	before := strings.TrimSuffix(strings.ReplaceAll(r.last(), cacheMark, ""), "]}")
	r.stop()
	r.ask("more")
	equal(t, strings.HasPrefix(strings.ReplaceAll(r.last(), cacheMark, ""), before), true)
}

func TestImagesAreCountedAndCompacted(t *testing.T) {
	model := claude()
	r := newRig(t, model, uses(model, "browser", "{}"), says(model, "ok"), says(model, "again"))
	r.shooting(8)
	r.answerAsides("SUMMARY")
	r.ask("go")
	r.order(relayed.Order{Context: true}, "")
	parts := parse[relayed.News](t, string(r.out[len(r.out)-2].News)).Context.Parts
	equal(t, slices.MaxFunc(parts, func(a, b relayed.Share) int { return int(a.Tokens - b.Tokens) }).Name, "Tool results")

	r.order(relayed.Order{Compact: new("")}, "")
	equal(t, r.ask("more").Text, "again")
	lacks(t, r.asides[0]+r.last(), shot(1))
}
