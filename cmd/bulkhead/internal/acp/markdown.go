package acp

import "strings"

// Editors draw text as Markdown, in which a command could hide a part of itself.
// So all but the model's own prose goes into code, from which nothing can break out.

// fenced is text as a block of code.
func fenced(language, text string) string {
	fence := ticks(text, 3)
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

// span is one line as inline code, which also reads well where a title is drawn as plain text.
func span(line string) string {
	if line == "" {
		return ""
	}
	mark := ticks(line, 1)
	if strings.Trim(line, " ") != "" && strings.Trim(line, "` ") != line { // one space is taken from each end
		line = " " + line + " "
	}
	return mark + line + mark
}

// ticks is a run of backticks that text does not have.
func ticks(text string, least int) string {
	run := 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

func firstLine(text string) (first, rest string) {
	first, rest, _ = strings.Cut(text, "\n")
	return first, rest
}
