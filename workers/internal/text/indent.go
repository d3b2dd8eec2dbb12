package text

import (
	"slices"
	"strings"
)

const (
	usualTabWidth = 4
	maxIndents    = 64
)

// indentPair is an indentation as the model wrote it and as the file has it.
type indentPair struct{ model, file string }

// indents is what the matched lines show of how the two differ.
type indents []indentPair

func (known indents) with(model, file string) indents {
	if len(known) == maxIndents || slices.ContainsFunc(known, func(p indentPair) bool { return p.model == model }) {
		return known
	}
	return append(known, indentPair{model, file})
}

// translate gives the file's form of an indentation, going from the nearest that is known.
func (known indents) translate(model string) string {
	distance := func(p indentPair) int { return max(len(p.model)-len(model), len(model)-len(p.model)) }
	near := slices.MinFunc(known, func(p, q indentPair) int { return distance(p) - distance(q) })
	if near.model == model {
		return near.file
	}
	deepest := slices.MaxFunc(known, func(p, q indentPair) int { return len(p.file) - len(q.file) })
	if deepest.file == "" {
		return model[min(len(model), len(near.model)):]
	}
	unit := deepest.file[:1]
	if strings.HasPrefix(model, "\t") && unit == "\t" && !strings.HasPrefix(deepest.model, "\t") && deepest.model != "" {
		return model // Already in the file's form, unlike old_string.
	}
	inFile, inModel := known.scale(deepest, model)
	extra := len(model) - len(near.model)
	steps := extra * inFile / inModel
	if steps < 0 {
		return near.file[:max(0, len(near.file)+steps)]
	}
	// What is short of a whole step is alignment, as in a block comment.
	return near.file + strings.Repeat(unit, steps) + strings.Repeat(" ", max(0, extra-steps*inModel/inFile))
}

// scale says that inFile characters of the file's indentation stand for inModel of the model's.
func (known indents) scale(deepest indentPair, model string) (inFile, inModel int) {
	for _, p := range known {
		if len(p.file) < len(deepest.file) && len(p.model) < len(deepest.model) {
			return len(deepest.file) - len(p.file), len(deepest.model) - len(p.model)
		}
	}
	switch {
	case strings.HasPrefix(deepest.model+model, deepest.file[:1]):
		return 1, 1
	case deepest.model != "":
		return len(deepest.file), len(deepest.model)
	case deepest.file[0] == '\t':
		return 1, usualTabWidth
	}
	return usualTabWidth, 1
}
