package picture

import (
	"bytes"
	"errors"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"
)

// samples has an image of each kind that is width by 2. Those of WebP are headers only.
func samples(t testing.TB, width int) map[string][]byte {
	var p, j, g bytes.Buffer
	pixels := image.NewGray(image.Rect(0, 0, width, 2))
	if err := errors.Join(png.Encode(&p, pixels), jpeg.Encode(&j, pixels, nil), gif.Encode(&g, pixels, nil)); err != nil {
		t.Fatal(err)
	}
	const riff = "RIFF\x00\x00\x00\x00WEBP"
	low, high := byte(width-1), byte((width-1)>>8)
	return map[string][]byte{
		"png": p.Bytes(), "jpeg": j.Bytes(), "gif": g.Bytes(),
		"webp extended": append([]byte(riff+"VP8X\x0a\x00\x00\x00\x00\x00\x00\x00"), low, high, 0, 1, 0, 0),
		"webp lossless": append([]byte(riff+"VP8L\x06\x00\x00\x00\x2f"), low, high|0x40, 0, 0, 0),
		"webp lossy":    append([]byte(riff+"VP8 \x0a\x00\x00\x00\x00\x00\x00\x9d\x01\x2a"), byte(width), byte(width>>8), 2, 0),
	}
}

func TestEachKindUpToItsLimit(t *testing.T) {
	tooWide := samples(t, maxSide+1)
	for name, data := range samples(t, maxSide) {
		if url, err := URL(data); err != nil || !strings.HasPrefix(url, "data:image/"+strings.Fields(name)[0]+";base64,") {
			t.Errorf("%s: %.30s, %v", name, url, err)
		}
		if _, err := URL(tooWide[name]); err == nil || !strings.Contains(err.Error(), "8001 by 2") {
			t.Errorf("%s: %v", name, err)
		}
		if _, err := URL(data[:14]); err == nil {
			t.Errorf("%s: a stub passed", name)
		}
	}
}

func FuzzURL(f *testing.F) {
	for _, data := range samples(f, 1) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if url, err := URL(data); err == nil && !strings.HasPrefix(url, "data:image/") {
			t.Fatal(url)
		}
	})
}
