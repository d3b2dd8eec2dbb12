package scripted

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
)

// image checks an inline image as the providers do, and adds it to the request.
func (o object) image(mediaType, encoded string) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	switch {
	case !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType):
		o.fail("image", "the media type %.40q is not supported", mediaType)
	case err != nil || len(encoded) > 5<<20:
		o.fail("image", "must be base64, of at most 5 MiB")
	case http.DetectContentType(data) != mediaType:
		o.fail("image", "does not match the media type %s", mediaType)
	}
	o.c.Images = append(o.c.Images, data)
}

func (o object) imageURL(url string) {
	rest, inline := strings.CutPrefix(url, "data:")
	mediaType, encoded, _ := strings.Cut(rest, ";base64,")
	if !inline {
		o.fail("image", "this server fetches nothing")
	}
	o.image(mediaType, encoded)
}
