// Package picture checks that bytes are an image that every provider takes. It
// reads headers only, decodes no pixel, and trusts nothing that it is given.
package picture

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	// MaxBytes keeps an image's base64 within Anthropic's limit of 5 MiB.
	MaxBytes = 5 << 20 / 4 * 3
	// SniffBytes is how much of a file Type needs.
	SniffBytes = 12

	maxSide = 8000
)

// Type is the media type of the image that starts so, or empty.
func Type(start []byte) string {
	at := func(offset int, magic string) bool {
		return len(start) >= offset && bytes.HasPrefix(start[offset:], []byte(magic))
	}
	switch {
	case at(0, "\x89PNG\r\n\x1a\n"):
		return "image/png"
	case at(0, "\xff\xd8\xff"):
		return "image/jpeg"
	case at(0, "GIF87a"), at(0, "GIF89a"):
		return "image/gif"
	case at(0, "RIFF") && at(8, "WEBP"):
		return "image/webp"
	}
	return ""
}

// URL checks an image, and returns it as a data: URL.
func URL(image []byte) (string, error) {
	kind := Type(image)
	switch width, height := dimensions(kind, image); {
	case kind == "":
		return "", errors.New("it is not a PNG, JPEG, GIF or WebP image")
	case len(image) > MaxBytes:
		return "", errors.New("it is over the limit of 3.75 MiB\nCrop it, or scale it down.")
	case width == 0 || height == 0:
		return "", errors.New("the image is damaged")
	case width > maxSide || height > maxSide:
		return "", fmt.Errorf("it has %d by %d pixels, and the limit is %d a side\nCrop it, or scale it down.", width, height, maxSide)
	}
	return "data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(image), nil
}

// dimensions is zero if the header is damaged. The standard decoders would
// build their tables at the start of every worker, and have no WebP.
func dimensions(kind string, b []byte) (width, height uint32) {
	big, little := binary.BigEndian, binary.LittleEndian
	if len(b) < 26 {
		return 0, 0
	}
	switch chunk := string(b[12:16]); {
	case kind == "image/png" && chunk == "IHDR":
		return big.Uint32(b[16:]), big.Uint32(b[20:])
	case kind == "image/gif":
		return uint32(little.Uint16(b[6:])), uint32(little.Uint16(b[8:]))
	case kind == "image/jpeg":
		return jpegFrame(b[2:])
	case kind == "image/webp" && chunk == "VP8L":
		bits := little.Uint32(b[21:])
		return bits&0x3fff + 1, bits>>14&0x3fff + 1
	case kind == "image/webp" && chunk == "VP8 " && len(b) >= 30:
		return uint32(little.Uint16(b[26:]) & 0x3fff), uint32(little.Uint16(b[28:]) & 0x3fff)
	case kind == "image/webp" && chunk == "VP8X" && len(b) >= 30:
		return little.Uint32(b[23:])>>8 + 1, little.Uint32(b[26:])>>8 + 1
	}
	return 0, 0
}

// jpegFrame skips segments up to the one that starts a frame.
func jpegFrame(b []byte) (width, height uint32) {
	for len(b) >= 9 && b[0] == 0xff {
		switch marker := b[1]; {
		case marker == 0xff: // padding
			b = b[1:]
		case marker&0xf0 == 0xc0 && marker != 0xc4 && marker != 0xc8 && marker != 0xcc:
			return uint32(binary.BigEndian.Uint16(b[7:])), uint32(binary.BigEndian.Uint16(b[5:]))
		default:
			b = b[min(len(b), 2+int(binary.BigEndian.Uint16(b[2:]))):]
		}
	}
	return 0, 0
}
