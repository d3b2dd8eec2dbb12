// Package manual tests that the documents hang together.
package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fenced  = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inline  = regexp.MustCompile("`[^`\n]*`")
	link    = regexp.MustCompile(`\]\(([^)\s]+)(?: "[^"]*")?\)`)
	heading = regexp.MustCompile(`(?m)^#+ +(.*?)\s*$`)
	// A heading loses these on its way to an anchor, as on GitHub.
	dropped = regexp.MustCompile(`\]\([^)]*\)|[^\pL\pN _-]`)
	// mention is a page as a message or a comment names it.
	mention = regexp.MustCompile(`\bdocs/[a-z-]+\.md(#[a-z0-9_-]+)?`)
)

var repository = os.DirFS("../../..")

func prose(files fs.FS, name string) string {
	content, _ := fs.ReadFile(files, name) // a missing page has no links and no anchors
	return fenced.ReplaceAllString(string(content), "")
}

func anchors(files fs.FS, page string) (all []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(prose(files, page), -1) {
		anchor := strings.ReplaceAll(strings.ToLower(dropped.ReplaceAllString(match[1], "")), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
		}
		all = append(all, anchor)
	}
	return all
}

// targets lists where a page's relative links lead, from the top of the repository.
func targets(files fs.FS, page string) (all []string) {
	for _, match := range link.FindAllStringSubmatch(inline.ReplaceAllString(prose(files, page), "code"), -1) {
		if to := match[1]; strings.HasPrefix(to, "#") {
			all = append(all, page+to)
		} else if !strings.Contains(to, "://") {
			all = append(all, path.Join(path.Dir(page), to))
		}
	}
	return all
}

func resolves(files fs.FS, target string) bool {
	file, anchor, _ := strings.Cut(target, "#")
	_, err := fs.Stat(files, file)
	return err == nil && (anchor == "" || slices.Contains(anchors(files, file), anchor))
}

func pages(t *testing.T, pattern string) []string {
	found, err := fs.Glob(repository, pattern)
	if len(found) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return found
}

func TestABrokenLinkIsFound(t *testing.T) {
	files := fstest.MapFS{
		"docs/a.md": {Data: []byte("# A\n## A project's `file`\n## A\n```\n# Not one\n[x](in-code.md)\n```\n" +
			"[`1`](#a-projects-file) [2](#a-1) [3](../b.md) [4](https://example.com/c.md) [5](#not-one) [6](b.md \"title\") [7](../b.md#a)")},
		"b.md": {},
	}
	broken := slices.DeleteFunc(targets(files, "docs/a.md"), func(to string) bool { return resolves(files, to) })
	if want := []string{"docs/a.md#not-one", "docs/b.md", "b.md#a"}; !slices.Equal(broken, want) {
		t.Errorf("got %q, want %q", broken, want)
	}
}

func TestEveryLinkResolves(t *testing.T) {
	for _, page := range append(pages(t, "*.md"), pages(t, "docs/*.md")...) {
		for _, to := range targets(repository, page) {
			if !resolves(repository, to) {
				t.Errorf("%s links to %s, which is not there", page, to)
			}
		}
	}
}

func TestTheIndexHasEveryPage(t *testing.T) {
	listed := append(targets(repository, "docs/README.md"), "docs/README.md")
	for _, page := range pages(t, "docs/*.md") {
		if !slices.Contains(listed, page) {
			t.Errorf("docs/README.md does not list %s", page)
		}
	}
}

func TestEveryPageThatTheCodeNamesIsThere(t *testing.T) {
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "testdata", "node_modules"}, entry.Name()) {
			return fs.SkipDir
		} else if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(repository, name)
		if strings.Contains(string(source), "docs/") {
			for _, to := range mention.FindAllString(string(source), -1) {
				if !resolves(repository, to) {
					t.Errorf("%s names %s, which is not there", name, to)
				}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
