package hub

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"bulkhead/workers/catalog/hub"
	"bulkhead/workers/internal/library"
)

// fetch takes one commit's files by value. Nothing is checked out, so no filter runs and no link is made.
func fetch(ctx context.Context, from hub.Source) (*hub.Skill, error) {
	ref, folder := cmp.Or(from.Ref, "HEAD"), path.Clean("./"+from.Path)
	if strings.ContainsAny(ref, ": *^~?[\\\n") || strings.ContainsAny(ref[:1], "-+") {
		return nil, fmt.Errorf("%.80q is not a branch, a tag or a commit", ref)
	} else if folder == "." {
		folder = ""
	} else if err := hub.CheckPath(folder); err != nil {
		return nil, fmt.Errorf("cannot use the path %.80q: %w", from.Path, err)
	}
	dir, err := os.MkdirTemp("", "skill")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	git := func(args ...string) (string, error) {
		out, err := run(ctx, dir, "git", append([]string{"--git-dir=.", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
		return string(out), err
	}
	if _, err := git("init", "--quiet", "--bare", "--template="); err != nil {
		return nil, err
	} else if _, err := git("fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", from.Git, ref); err != nil {
		return nil, fmt.Errorf("%w\nA commit is given whole. A private repository needs --credential NAME, or --allow-ssh-agent.", err)
	}
	commit, err := git("rev-parse", "--verify", "FETCH_HEAD^{commit}")
	if commit = strings.TrimSpace(commit); err != nil {
		return nil, err
	}
	if len(ref) == len(commit) && strings.Trim(strings.ToLower(ref), "0123456789abcdef") == "" && !strings.EqualFold(ref, commit) {
		return nil, fmt.Errorf("the server sent the commit %s in place of %s", commit, ref)
	}
	listing, err := git("ls-tree", "-r", "-z", "-l", commit+":"+folder)
	if _, absent := errors.AsType[*exec.ExitError](err); absent {
		return nil, fmt.Errorf("it has no folder %q", folder)
	} else if err != nil {
		return nil, err
	}
	blobs, leftOut, err := parseTree(listing, folder)
	if err == nil {
		err = export(ctx, dir, blobs)
	}
	if err != nil {
		return nil, err
	}
	repository := strings.TrimSuffix(strings.TrimRight(from.Git, "/"), ".git")
	skill, err := library.Describe(os.DirFS(hub.Out), path.Base(cmp.Or(folder, strings.ReplaceAll(repository, ":", "/"))))
	skill.Commit, skill.LeftOut = commit, leftOut
	return &skill, err
}

// blob is a plain file of a commit.
type blob struct {
	path, id string
	mode     fs.FileMode
	size     int64
}

// parseTree reads `git ls-tree -r -z -l` of a folder, which must be a skill within the limits.
func parseTree(listing, folder string) (blobs []blob, leftOut []string, _ error) {
	var skills []string
	var isSkill bool
	var volume int64
	var fault error
	limits := hub.SkillLimits()
	for record := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		about, name, _ := strings.Cut(record, "\t")
		b := blob{path: name, mode: 0o644}
		var mode uint32
		if _, err := fmt.Sscanf(about, "%o blob %s %d", &mode, &b.id, &b.size); err != nil || mode&0o170000 != 0o100000 {
			leftOut = append(leftOut, name)
			continue
		} else if mode&0o100 != 0 {
			b.mode = 0o755
		}
		if isSkill = isSkill || library.IsSkillFile(name); library.IsSkillFile(path.Base(name)) && len(skills) < 30 {
			skills = append(skills, "--path "+path.Join(folder, path.Dir(name)))
		}
		if err := hub.CheckPath(name); err != nil {
			fault = cmp.Or(fault, fmt.Errorf("cannot take %.200q: %w", name, err))
		} else if b.size < 0 || b.size > limits.FileBytes {
			fault = cmp.Or(fault, fmt.Errorf("%.200q is over the limit of %d MiB", name, limits.FileBytes>>20))
		}
		blobs, volume = append(blobs, b), volume+b.size
	}
	switch {
	case !isSkill && skills != nil:
		return nil, nil, fmt.Errorf("%w at its top\nChoose one of the skills below that:\n%s", library.ErrNoSkill, strings.Join(skills, "\n"))
	case !isSkill:
		return nil, nil, library.ErrNoSkill
	case fault == nil && (len(blobs)+len(leftOut) > limits.Entries || volume > limits.Volume):
		fault = fmt.Errorf("it is over the limit of %d files or %d MiB", limits.Entries, limits.Volume>>20)
	}
	return blobs, leftOut, fault
}

func export(ctx context.Context, repository string, blobs []blob) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var ids strings.Builder
	for _, b := range blobs {
		ids.WriteString(b.id + "\n")
	}
	// With an empty format, each object stands between two line ends.
	cmd := exec.CommandContext(ctx, "git", "--git-dir="+repository, "cat-file", "--batch=")
	cmd.Stdin = strings.NewReader(ids.String())
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	objects := bufio.NewReader(pipe)
	for _, b := range blobs {
		content, name := make([]byte, b.size+2), filepath.Join(hub.Out, b.path)
		if _, err := io.ReadFull(objects, content); err != nil {
			return fmt.Errorf("cannot read %q: %w", b.path, err)
		} else if _, err := os.Lstat(name); err == nil {
			return fmt.Errorf("it has %q twice", b.path)
		} else if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, content[1:len(content)-1], b.mode)); err != nil {
			return err
		}
	}
	return cmd.Wait()
}
