// Package stamp tells whether files have changed, without opening them. It
// trusts nothing: a damaged stamp only reads as a change.
package stamp

import (
	"encoding/json"
	"io"
	"os"
	"time"
)

const (
	version = 1
	maxSize = 16 << 20
	// tick is the step of the kernel's clock for files, at its slowest.
	tick = 11 * time.Millisecond
	// coarse is the step on file systems that keep whole seconds.
	coarse = 2 * time.Second
)

// Stamp is how some paths stood at one time. The zero value never holds.
type Stamp struct {
	Version int    `json:"version"`
	Marks   []Mark `json:"marks"`
}

// Mark is one path. A missing one has no time.
type Mark struct {
	Path string `json:"path"`
	Time int64  `json:"time,omitempty"`
	Size int64  `json:"size,omitempty"`
}

func mark(path string) Mark {
	info, err := os.Lstat(path)
	if err != nil {
		return Mark{Path: path}
	}
	return Mark{path, info.ModTime().UnixNano(), info.Size()}
}

// Glance stamps paths at once. It misses a change of the same size within the same tick of the clock.
func Glance(paths ...string) Stamp {
	s := Stamp{Version: version}
	for _, path := range paths {
		s.Marks = append(s.Marks, mark(path))
	}
	return s
}

// Take stamps paths. Read them afterwards: it waits until a further change would get a later time.
func Take(paths ...string) Stamp {
	s := Glance(paths...)
	var wait time.Duration
	for _, m := range s.Marks {
		age := time.Since(time.Unix(0, m.Time))
		if m.Time%int64(time.Second) == 0 && age.Abs() < coarse {
			return Stamp{}
		}
		if age.Abs() < tick {
			wait = max(wait, tick-age)
		}
	}
	time.Sleep(wait)
	return s
}

// Holds reports whether every path is as it was.
func (s Stamp) Holds() bool {
	for _, m := range s.Marks {
		if mark(m.Path) != m {
			return false
		}
	}
	return s.Version == version
}

// Load reads a stamp that was saved as JSON.
func Load(path string) (s Stamp) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return s
	}
	file, err := os.Open(path)
	if err != nil {
		return s
	}
	defer file.Close()
	if json.NewDecoder(io.LimitReader(file, maxSize)).Decode(&s) != nil {
		return Stamp{}
	}
	return s
}
