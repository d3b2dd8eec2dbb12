package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

const trustVersion = 1

// trust is what is remembered of a project's file, out of every worker's reach.
type trust struct {
	Version int `json:"version"`
	// Hash names the content that the user trusts.
	Hash string `json:"hash,omitempty"`
	// Held is the strictest that each limit has been since then. It outlives the file.
	Held map[string]string `json:"held,omitempty"`
}

// withProject returns the project's layer as far as it is in force, and fills in the answer's account of it.
func withProject(p resolved.Project, below []Layer, out *resolved.Answer) (Layer, error) {
	project := Layer(maps.Clone(p.Layer))
	// The file may have taken its reader over.
	maps.DeleteFunc(project, func(name string, set wire.Setting) bool {
		return projectMay[name] == never || projectMay[name] == tightens && !isLimit(name, set)
	})
	if out.Wanted = project; p.Accept {
		held := Layer{}
		tighten(held, project)
		out.Record = encodeTrust(p.Hash, held)
		return project, nil
	}
	record, held, err := decodeTrust(p.Record)
	if err != nil {
		out.Broken = true
		return nil, fmt.Errorf("cannot read %s: %w\nDelete it to forget what this project restricted and what you trusted.", p.RecordFile, err)
	} else if record.Hash == p.Hash {
		return project, nil
	}
	if tighten(held, project) {
		// The old trust goes, or putting the old content back would lift the new restriction.
		out.Record = encodeTrust("", held)
	}
	if project, out.Waiting = untrusted(below, project, held); len(out.Waiting) > 0 {
		out.Warnings = append(out.Warnings, fmt.Sprintf("changes in %s wait for your trust\n%s\nRun `bulkhead trust` to accept them.", p.Path, strings.Join(out.Waiting, "\n")))
	}
	return project, nil
}

// untrusted returns the layer that holds without the user's word, and what that word would change.
func untrusted(below []Layer, project, held Layer) (safe Layer, waiting []string) {
	safe = Layer{}
	for _, name := range projectKeys() {
		now := top(below, name)
		if limit, ok := held[name]; ok && looseness(limit) < looseness(now) {
			safe[name], now = limit, limit
		}
		wanted, set := project[name]
		switch {
		case projectMay[name] == restricts && held[name].Value == nil:
		case projectMay[name] == restricts:
			if safe[name] = held[name]; len(as[[]string](held[name])) > len(union([]Layer{project}, name)) {
				waiting = append(waiting, fmt.Sprintf("rules were taken out of %s, and all of %s still hold", name, shown(held[name])))
			}
		case projectMay[name] == onceTrusted && set:
			if items := as[[]string](wanted); items == nil {
				waiting = append(waiting, fmt.Sprintf("%s = %v", name, legible(shown(wanted))))
			} else if len(items) > 0 {
				waiting = append(waiting, fmt.Sprintf("%s adds %q", name, items))
			}
		case projectMay[name] == tightens && set && shown(wanted) != shown(now):
			waiting = append(waiting, fmt.Sprintf("%s = %v, looser than %v", name, shown(wanted), shown(now)))
		case !set && safe[name].Value != nil:
			waiting = append(waiting, fmt.Sprintf("%s = %v was taken out, and still holds", name, shown(now)))
		}
	}
	return safe, waiting
}

// legible takes out JSON's escapes for HTML, so that a command can be read before it is trusted.
func legible(encoded string) string {
	return strings.NewReplacer(`\\`, `\\`, `\u0026`, "&", `\u003c`, "<", `\u003e`, ">").Replace(encoded)
}

// tighten adds to held the project's limits that are stricter, and reports whether there were any.
func tighten(held, project Layer) (changed bool) {
	for name, limit := range project {
		if old, ok := held[name]; projectMay[name] == tightens && (!ok || looseness(limit) < looseness(old)) {
			held[name], changed = limit, true
		} else if all := union([]Layer{held, project}, name); projectMay[name] == restricts && len(all) > len(as[[]string](old)) {
			held[name], changed = settingOf(all, "held"), true
		}
	}
	return changed
}

// isLimit reports whether a key tightens, and this is one of its values.
func isLimit(name string, s wire.Setting) bool {
	switch name {
	case "profile":
		_, err := parseProfile(as[string](s))
		return err == nil
	case "deny", "ask":
		return as[[]string](s) != nil
	case "max_turns":
		return as[int](s) > 0
	}
	return name == "max_cost" && (as[float64](s) > 0 || shown(s) == "0")
}

// looseness orders the values of a key that tightens.
func looseness(s wire.Setting) float64 {
	if profile, err := parseProfile(as[string](s)); err == nil {
		return float64(profile)
	} else if number := as[float64](s); number > 0 {
		return number
	}
	return math.Inf(1)
}

// decodeTrust takes nil for a project of which nothing is remembered.
func decodeTrust(content []byte) (record trust, held Layer, err error) {
	if held = (Layer{}); content == nil {
		return record, held, nil
	}
	err = json.Unmarshal(content, &record)
	if err == nil && record.Version != trustVersion {
		err = fmt.Errorf("it is of version %d, and this Bulkhead reads %d", record.Version, trustVersion)
	}
	for name, value := range record.Held {
		held[name] = settingOf(value, "held")
		if number, bad := strconv.ParseFloat(value, 64); bad == nil {
			held[name] = settingOf(number, "held")
		} else if projectMay[name] == restricts {
			held[name] = wire.Setting{Value: []byte(value), Origin: "held"}
		}
		if err == nil && !isLimit(name, held[name]) {
			err = fmt.Errorf("%q is not a limit", name+" = "+value)
		}
	}
	return record, held, err
}

func encodeTrust(hash string, held Layer) []byte {
	record := trust{trustVersion, hash, map[string]string{}}
	for name, limit := range held {
		record.Held[name] = shown(limit)
	}
	content, _ := json.Marshal(record) // it is only text
	return append(content, '\n')
}
