package gitsync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	files "bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/ignore"
)

// shownConfig is the user's config less its tokens, as the survey wrote it.
func (p *private) shownConfig() string { return filepath.Join(p.repo.Side, "shown", "private") }

// furnish makes the folder a repository that borrows the user's objects and config.
func (p *private) furnish(ctx context.Context, r *round) error {
	fixed := map[string]string{"objects/info/alternates": filepath.Join(p.repo.Side, "objects") + "\n"}
	if p.repo.Dir != p.repo.Common {
		// These keep the main work tree's git from pruning this folder.
		fixed["gitdir"], fixed["locked"] = p.repo.Pointer+"\n", "in use by Bulkhead\n"
	}
	if r.base.Version == 0 {
		fixed["HEAD"] = symbolic + "refs/heads/main\n"
		for _, name := range slices.Concat([]string{"HEAD", "refs", "logs", "packed-refs", "index", "bulkhead/index", "bulkhead/base"}, stateFiles, stateFolders) {
			if err := os.RemoveAll(p.at(name)); err != nil {
				return err
			}
		}
		if err := errors.Join(os.MkdirAll(p.at("refs", "heads"), 0o777), os.MkdirAll(p.at("refs", "tags"), 0o777)); err != nil {
			return err
		}
	}
	for name, text := range fixed {
		if readText(p.at(name)) != text {
			if err := replace(p.at(name), []byte(text)); err != nil {
				return err
			}
		}
	}
	return p.configure(ctx, r)
}

// configure takes up the user's config, and keeps what commands have set.
func (p *private) configure(ctx context.Context, r *round) error {
	shown, given, text := readText(p.shownConfig()), readText(p.own("config")), readText(p.at("config"))
	merged := shown
	if text != given && text != "" && given != "" {
		ours, err := p.settings(ctx, p.at("config"))
		old, _ := p.settings(ctx, p.own("config")) // both were written by Bulkhead
		fresh, _ := p.settings(ctx, p.shownConfig())
		var keys []string
		for _, c := range changes(old.byKey, ours.byKey) {
			if err == nil && c.Name != "core.worktree" && c.New != fresh.byKey[c.Name] {
				set(fresh.byKey, c.Name, c.New)
				keys = append(keys, c.Name)
			}
		}
		if len(keys) > 0 {
			r.notes = append(r.notes, "git config that was set in the sandbox stays there: "+some(keys)+"\nYour own git does not see it.")
			if fresh.order = append(fresh.order, keys...); shown == given {
				return nil
			}
			merged = fresh.String()
		}
	}
	if merged != text {
		if err := replace(p.at("config"), []byte(merged)); err != nil {
			return err
		}
	}
	if shown == given {
		return nil
	}
	return replace(p.own("config"), []byte(shown))
}

// settings is a config file. Each of a key's values ends with a NUL.
type settings struct {
	order []string
	byKey map[string]string
}

func (p *private) settings(ctx context.Context, path string) (settings, error) {
	s := settings{byKey: map[string]string{}}
	cmd := p.command(ctx, "config", "--file", path, "--list", "-z")
	cmd.Env = append(cmd.Env, "GIT_DIR="+os.DevNull) // the repository's own config may be the broken one
	var out strings.Builder
	err := run(cmd, nil, &out)
	for item := range strings.SplitSeq(strings.TrimSuffix(out.String(), "\x00"), "\x00") {
		key, value, ok := strings.Cut(item, "\n")
		if !ok {
			value = "true"
		}
		if strings.Contains(key, ".") {
			s.order, s.byKey[key] = append(s.order, key), s.byKey[key]+value+"\x00"
		}
	}
	return s, err
}

func (s settings) String() string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var text strings.Builder
	left := maps.Clone(s.byKey)
	for _, key := range s.order {
		dot := strings.LastIndexByte(key, '.')
		header, sub, ok := strings.Cut(key[:dot], ".")
		if ok {
			header += ` "` + quote(sub) + `"`
		}
		values := strings.Split(left[key], "\x00")
		for _, value := range values[:len(values)-1] {
			fmt.Fprintf(&text, "[%s]\n\t%s = \"%s\"\n", header, key[dot+1:], quote(value))
		}
		delete(left, key)
	}
	return text.String()
}

// hiddenMark follows the rules for hidden files, which begin the exclude file.
const hiddenMark = "# The files above are hidden from the sandbox.\n"

// exclude has git ignore the hidden files, which it could not read. rest replaces the other rules.
func (p *private) exclude(rest *string) error {
	old := readText(p.at("info", "exclude"))
	if rest == nil {
		rest = &old
		if _, after, ok := strings.Cut(old, hiddenMark); ok {
			rest = &after
		}
	}
	var text strings.Builder
	for _, path := range p.hidden {
		if rel, ok := strings.CutPrefix(path, p.repo.Tree+string(filepath.Separator)); ok {
			text.WriteString(ignore.Literal(filepath.ToSlash(rel)) + "\n")
		}
	}
	// `git add -A` must not take what a killed file tool left.
	text.WriteString(files.Drafts + "\n" + hiddenMark)
	if text.WriteString(strings.TrimPrefix(*rest, "\ufeff")); text.String() == old {
		return nil
	}
	return replace(p.at("info", "exclude"), []byte(text.String()))
}

// some lists the first few names.
func some(names []string) string {
	const most = 5
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.100q", name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-most)
	}
	return strings.Join(quoted, ", ")
}
