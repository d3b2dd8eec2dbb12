package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/files"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	skillFile = "SKILL.md"
	// A skill's files are named up to these bounds, the nearest first.
	maxFiles, maxFolders, maxFilesText = 100, 50, 8 << 10
	// maxNeeds is the format's, in characters.
	maxNeeds = 500
)

type skill struct {
	relayed.Entry
	folder, body string
	// needs is what it says of its environment.
	needs string
	// byName keeps it out of the model's list, so that it is loaded only when the user names it.
	byName bool
}

// Skill is the tool that loads one skill.
func Skill() sdk.Tool { return sdk.NewTool("skill", loadSkill) }

func loadSkill(ctx context.Context, call sdk.Call, args catalog.SkillArgs) (wire.Result, error) {
	r := reader{granted: scope.Scope(call.Scope)}
	skills := r.skills(ctx)
	name := asName(strings.TrimSpace(args.Name))
	found, ok := skills[name]
	if !ok {
		others := slices.DeleteFunc(r.warnings, func(warning string) bool { return name == "" || !strings.Contains(warning, name) })
		return wire.Result{}, fmt.Errorf("there is no skill named %.64q\nThe skills are %s.\n%s",
			args.Name, names(skillEntries(offered(skills))), strings.Join(others[:min(len(others), maxWarnings)], "\n"))
	}
	text := fmt.Sprintf("[Skill %s, %s]\n", found.Name, found.Origin)
	if found.needs != "" {
		text += fmt.Sprintf("[Compatibility: %.*s]\n", maxNeeds, found.needs)
	}
	text += found.body + "\n"
	if found.Origin != builtIn {
		text += r.inventory(ctx, found.folder)
	}
	return wire.Result{Text: text}, nil
}

// skills reads them all, since a skill's name is in its file.
func (r *reader) skills(ctx context.Context) map[string]skill {
	items, err := r.shelf(ctx, skillShelf)
	if err != nil {
		r.warnings = append(r.warnings, "skills were left out: "+cause(item{}, err))
	}
	skills := map[string]skill{}
	for _, i := range items {
		found, err := r.skill(ctx, i)
		if err == nil && skills[found.Name].Origin == i.origin {
			err = fmt.Errorf("%s has the same name", r.granted.Show(skills[found.Name].folder))
		}
		if err == nil {
			skills[found.Name] = found
		} else if !errors.Is(err, scope.ErrNotFolder) { // a README or a licence
			r.leaveOut("skill", i, err)
		}
	}
	return skills
}

func (r *reader) skill(ctx context.Context, i item) (skill, error) {
	folder := r.target(skillShelf, i)
	doc, err := r.read(i.origin, path.Join(folder, skillFile))
	if errors.Is(err, fs.ErrNotExist) {
		all, _, _ := files.Names(ctx, r.granted, folder)
		other := slices.IndexFunc(all, IsSkillFile)
		if other < 0 {
			return skill{}, ErrNoSkill
		}
		doc, err = r.read(i.origin, path.Join(folder, all[other]))
	}
	if err != nil {
		return skill{}, err
	}
	name := asName(doc.text("name"))
	if checkName(name) != nil {
		name = i.stem()
	}
	description, err := doc.description()
	return skill{
		Entry:  relayed.Entry{Name: name, Description: description, Origin: i.origin},
		folder: folder, body: doc.body, needs: doc.text("compatibility"),
		byName: slices.Contains([]string{"true", "yes"}, strings.ToLower(doc.text("disable-model-invocation"))),
	}, cmp.Or(err, checkName(name))
}

// offered drops the skills that the model is not told of.
func offered(skills map[string]skill) map[string]skill {
	maps.DeleteFunc(skills, func(_ string, s skill) bool { return s.byName })
	return skills
}

func skillEntries(skills map[string]skill) (entries []relayed.Entry) {
	for _, name := range slices.Sorted(maps.Keys(skills)) {
		entries = append(entries, skills[name].Entry)
	}
	return entries
}

// inventory says where a skill's folder really is, and which files in it can be read.
func (r *reader) inventory(ctx context.Context, folder string) string {
	place, err := r.granted.ForRead(folder)
	if err != nil {
		return ""
	}
	place.Close()
	var listed strings.Builder
	count := 0
	for queue, next := []string{"."}, 0; next < len(queue); next++ {
		all, _, _ := files.Names(ctx, r.granted, filepath.Join(place.Path, queue[next]))
		for _, name := range all {
			rel := path.Join(queue[next], name)
			if name[0] == '.' || name == "node_modules" || name == "__pycache__" || strings.EqualFold(rel, skillFile) {
				continue
			}
			if count == maxFiles || len(queue) > maxFolders || listed.Len() > maxFilesText {
				listed.WriteString("[There are more. Use glob.]\n")
				queue = nil
				break
			}
			whole := filepath.Join(place.Path, rel)
			entry, err := r.granted.ForRead(whole)
			if err != nil {
				continue
			}
			entry.Close()
			if entry.Info != nil && entry.Info.Mode().IsRegular() {
				listed.WriteString(scope.Quote(rel) + "\n")
				count++
			} else if entry.Info != nil && entry.Info.IsDir() && entry.Path == whole {
				queue = append(queue, rel)
			}
		}
	}
	text := fmt.Sprintf("\n[The skill's folder is %s. Its relative paths start there.]\n", scope.Quote(place.Path))
	if listed.Len() > 0 {
		text += "[Its other files, to read or run when it says so:]\n" + listed.String()
	}
	return text
}
