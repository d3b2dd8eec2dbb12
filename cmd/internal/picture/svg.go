//go:build linux

package main

import (
	"fmt"
	"html"
	"image/color"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
)

const (
	cellWidth, cellHeight, margin = 8.43, 19.0, 18.0
	paper, ink                    = "#16181d", "#d8dee9"
)

// svg places each word at its cell, so that columns line up in any fixed-width font.
func svg(lines []uv.Line) string {
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1].String()) == "" {
		lines = lines[:len(lines)-1]
	}
	var out strings.Builder
	width, height := cols*cellWidth+2*margin, float64(len(lines))*cellHeight+2*margin
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" role="img" `+
		`font-family="'DejaVu Sans Mono',Menlo,Consolas,monospace" font-size="14">`+"\n", width, height)
	fmt.Fprintf(&out, "<title>Bulkhead in a terminal: an edit is approved, and a command is refused</title>\n"+
		`<rect width="%.0f" height="%.0f" rx="8" fill="%s"/>`+"\n", width, height, paper)
	for y, line := range lines {
		for x := 0; x < len(line); x++ {
			from, style, word := x, line[x].Style, ""
			for ; x < len(line) && line[x].Content != " " && line[x].Style.Equal(&style); x++ {
				word += line[x].Content
			}
			if x > from {
				out.WriteString(element(word, style, from, x-from, y))
				x--
			}
		}
		out.WriteString("\n")
	}
	return out.String() + "</svg>\n"
}

func element(word string, style uv.Style, x, cells, y int) (out string) {
	left, top := margin+float64(x)*cellWidth, margin+float64(y)*cellHeight
	if style.Bg != nil {
		out = fmt.Sprintf(`<rect x="%.1f" y="%.0f" width="%.1f" height="%.0f" fill="%s"/>`, left, top, float64(cells)*cellWidth, cellHeight, hex(style.Bg))
	}
	look := ""
	if style.Attrs&uv.AttrBold != 0 {
		look = ` font-weight="bold"`
	}
	return out + fmt.Sprintf(`<text x="%.1f" y="%.0f" fill="%s"%s>%s</text>`, left, top+14, hex(style.Fg), look, html.EscapeString(word))
}

func hex(c color.Color) string {
	if c == nil {
		return ink
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
