package agent

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/internal/picture"
)

// Why a result's images are not shown.
const (
	imagesOld     = "they were dropped to make room"
	imagesRefused = "the model refused a request with images"
	imagesUnseen  = "this model takes none"
)

// shown is the images of one result.
type shown struct {
	images []provider.Image
	// note says which are missing. It is Bulkhead's, so it goes outside any fence.
	note string
}

// check keeps the images that every provider takes. One that a provider refused would fail each later request too.
func check(urls []string) (s shown) {
	for i, url := range urls {
		_, encoded, _ := strings.Cut(url, ";base64,")
		data, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			err = errors.New("the image is damaged")
		} else if url, err = picture.URL(data); err == nil { // its type is what it holds, whatever was claimed
			kind, encoded, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
			s.images = append(s.images, provider.Image{Type: kind, Data: encoded})
			continue
		}
		s.note += fmt.Sprintf("\n[Image %d of this result is not shown: %s.]", i+1, firstLine(err.Error()))
	}
	return s
}

func (s shown) without(why string) shown {
	if len(s.images) == 0 {
		return s
	}
	return shown{note: s.note + "\n[The images of this result are not shown: " + why + ".]"}
}

// resultImages counts the images among an entry's results, and their bytes.
func (e entry) resultImages() (count, size int) {
	for _, s := range e.shown {
		for _, image := range s.images {
			count, size = count+1, size+len(image.Data)
		}
	}
	return count, size
}

// images counts all that the history holds, and their bytes.
func (h *history) images() (count, size int) {
	for _, e := range h.entries {
		n, bytes := e.resultImages()
		count, size = count+n+len(e.images), size+bytes
		for _, image := range e.images {
			size += len(image.Data)
		}
	}
	return count, size
}

// overloaded reports whether a request would have more images than it may.
func (h *history) overloaded() bool {
	count, size := h.images()
	return count > maxImages || size > maxImageBytes
}

// shedImages drops the images of the oldest results from an overloaded history. Each time costs the provider's
// cache, so it leaves room for as many again. The latest answer's go only if they must.
func (h *history) shedImages() {
	if !h.overloaded() {
		return
	}
	count, size := h.images()
	answers := slices.DeleteFunc(slices.Clone(h.entries), func(e entry) bool { return e.answer == nil })
	for i, e := range answers {
		share := 2
		if i == len(answers)-1 {
			share = 1
		}
		for _, call := range e.answer.Calls() {
			if s := e.shown[call.ID]; len(s.images) > 0 && (count > maxImages/share || size > maxImageBytes/share) {
				for _, image := range s.images {
					count, size = count-1, size-len(image.Data)
				}
				e.shown[call.ID] = s.without(imagesOld)
			}
		}
	}
}

// dropImages drops those of every result.
func (h *history) dropImages(why string) {
	for _, e := range h.entries {
		for ref, s := range e.shown {
			e.shown[ref] = s.without(why)
		}
	}
}
