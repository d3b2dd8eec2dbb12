package lsp

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"bulkhead/workers/internal/lsp/internal/client"
	"bulkhead/workers/internal/scope"
)

// listRoom is the most bytes of a list of places.
const listRoom = 20_000

// sight is what the model may know of a path that a server has named.
type sight int

const (
	// withheld is hidden or barred, or no file.
	withheld sight = iota
	// named lies outside the scope, or is not there. It is not quoted.
	named
	quoted
)

func (j *job) sightOf(path string) sight {
	if path == "" || j.granted.Hides(path) || j.granted.Bars()(path) != nil {
		return withheld
	}
	place, err := j.granted.ForRead(path)
	if errors.Is(err, scope.ErrOutside) || errors.Is(err, fs.ErrNotExist) {
		return named
	} else if err != nil {
		return withheld
	}
	place.Close()
	return quoted
}

// listing words places. The lines that it quotes come from the disk, through the scope, and never from a server.
type listing struct {
	job               *job
	out               strings.Builder
	sights            map[string]sight
	last              *file
	said              map[string]bool
	withheld, leftOut int
	// why is ByPolicy of a withheld place.
	why string
}

func (j *job) listing() *listing {
	return &listing{job: j, sights: map[string]sight{}, said: map[string]bool{}}
}

func (l *listing) sightOf(path string) sight {
	if _, known := l.sights[path]; !known {
		l.sights[path] = l.job.sightOf(path)
	}
	return l.sights[path]
}

// add lists a place once. The label is the server's word for what is there, if it has one.
func (l *listing) add(at client.Location, label string) {
	path, n := at.URI.Path(), max(at.Range.Start.Line, 0)
	entry := fmt.Sprintf("%s:%d:", l.job.granted.Show(path), n+1)
	key := entry
	if label != "" {
		key, entry = entry+strconv.Itoa(at.Range.Start.Character), entry+" "+label+":"
	}
	if l.said[key] {
		return
	}
	switch l.said[key] = true; {
	case l.out.Len() > listRoom:
		l.leftOut++
	case l.sightOf(path) == withheld:
		l.withheld++
		l.why = cmp.Or(l.why, l.job.granted.ByPolicy(path))
	case l.sightOf(path) == named:
		l.out.WriteString(entry + " (outside the paths that can be read)\n")
	default:
		if l.last == nil || l.last.path != path {
			if l.last, _ = load(l.job.granted, path); l.last == nil {
				l.last = &file{path: path}
			}
		}
		l.out.WriteString(strings.TrimSpace(entry+" "+l.last.quote(n)) + "\n")
	}
}

// or returns the list and its notes, or a text for when there is neither.
func (l *listing) or(nothing string) string {
	all := l.out.String()
	if l.leftOut > 0 {
		all += fmt.Sprintf("[%d more left out.]\n", l.leftOut)
	}
	if l.withheld > 0 {
		all += fmt.Sprintf("[%d not shown, in files that may not be read%s.]\n", l.withheld, l.why)
	}
	if all == "" {
		return nothing
	}
	return all
}

// label is a symbol's kind and name, on one line.
func label(s client.Symbol) string {
	kinds := strings.Fields("symbol file module namespace package class method property field constructor enum interface function variable " +
		"constant string number boolean array object key null member struct event operator parameter")
	if s.Kind < 0 || s.Kind >= len(kinds) {
		s.Kind = 0
	}
	return kinds[s.Kind] + " " + oneLine(s.Name)
}

func oneLine(words string) string {
	return strings.Join(strings.Fields(client.Plain(words, maxShownLine)), " ")
}
