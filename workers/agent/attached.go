package agent

import (
	"encoding/base64"
	"fmt"
	"strings"

	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/sdk/wire"
)

// Every request carries every image, so only the latest are kept. The gateway takes
// 32 MiB, and past 20 images Anthropic takes only small ones.
const (
	maxImages     = 20
	maxImageBytes = 20 << 20
)

const imagesGone = "\n\n[The images of this message are not shown.]"

// promptOf puts each attachment after the prompt, in a fence that its text cannot close.
func promptOf(prompt string, attached []wire.Attached) (e entry) {
	var text strings.Builder
	text.WriteString(prompt)
	for _, one := range attached {
		if one.Image != "" {
			kind, data, _ := strings.Cut(strings.TrimPrefix(one.Image, "data:"), ";base64,")
			// The ledger's redaction may have broken it.
			if _, err := base64.StdEncoding.DecodeString(data); err != nil || data == "" {
				fmt.Fprintf(&text, "\n\n[The image %s cannot be shown.]", one.Name)
				continue
			}
			e.images = append(e.images, provider.Image{Type: kind, Data: data})
			fmt.Fprintf(&text, "\n\nAttached image: %s", one.Name)
			continue
		}
		fence := strings.Repeat("`", max(3, longestRun(one.Text, '`')+1))
		fmt.Fprintf(&text, "\n\nAttached: %s\n%s\n%s\n%[2]s", one.Name, fence, strings.TrimSuffix(one.Text, "\n"))
	}
	e.prompt = text.String()
	return e
}

func longestRun(text string, of byte) (longest int) {
	run := 0
	for i := range len(text) {
		if run++; text[i] != of {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// keepImages drops the images of the oldest prompts until at most count are
// left, within maxImageBytes. A history that has changed needs a new epoch.
func (h *history) keepImages(count int) {
	room := maxImageBytes
	for i := len(h.entries) - 1; i >= 0; i-- {
		e := &h.entries[i]
		for _, image := range e.images {
			count, room = count-1, room-len(image.Data)
		}
		if len(e.images) > 0 && (count < 0 || room < 0) {
			e.prompt, e.images, h.epoch = e.prompt+imagesGone, nil, nil
		}
	}
}

// withoutImages reports whether a request is worth making again with no images.
// A model that takes none would otherwise fail every later turn as well.
func (t *turn) withoutImages(failure *provider.Failure) bool {
	if count, _ := t.history.images(); count == 0 || !strings.Contains(strings.ToLower(failure.Reason), "image") {
		return false
	}
	t.record(record{Epoch: newEpoch(t.inUse()), NoImages: true}, nil)
	t.send(wire.AgentOut{Warning: "the model refused the images, and goes on without them\n" + firstLine(failure.Reason)})
	return true
}
