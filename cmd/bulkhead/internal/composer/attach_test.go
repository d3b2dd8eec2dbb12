//go:build unix

package composer

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/editor"
	"bulkhead/supervisor/api"
)

func attaches(t *testing.T, s Submission, want ...api.Attachment) {
	t.Helper()
	if !reflect.DeepEqual(s.Attach, want) {
		t.Errorf("%q attaches %.80v, not %v", s.Text, s.Attach, want)
	}
}

func TestMentions(t *testing.T) {
	d := newDriver(t)
	d.listing.Paths = []string{"docs/", "docs/my notes.md", "my dir/", "my dir/x.go", "src/", "src/main.go", "src/domain.go", "example.com"}
	for _, path := range append(d.listing.Paths, "build/ignored.log") {
		if !strings.HasSuffix(path, "/") {
			write(t, d.workspace, path, "")
		}
	}
	main := api.Attachment{Path: "src/main.go"}
	attaches(t, d.press("fix @main").shows("> src/main.go").press("<enter>now<enter>").expect(Prompt, "fix @src/main.go now"), main)
	attaches(t, d.press("@src/main.go<enter>").expect(Prompt, "@src/main.go"), main)
	attaches(t, d.press("@notes<tab><enter>").expect(Prompt, `@"docs/my notes.md" `), api.Attachment{Path: "docs/my notes.md"})
	attaches(t, d.press("@mydir<tab>x<tab><enter>").expect(Prompt, `@"my dir/x.go" `), api.Attachment{Path: "my dir/x.go"})
	for text, want := range map[string][]api.Attachment{
		"(@src/main.go), @src/main.go:12 and @src/main.go's": {main},
		"@build/ignored.log,@src?":                           {{Path: "build/ignored.log"}, {Path: "src"}},
		"mail me@example.com":                                nil,
		"@Override in @types/node @ 5":                       nil,
	} {
		attaches(t, d.press(text+" <enter>").expect(Prompt, text+" "), want...)
	}
	if d.press("me@exa").Modal() {
		t.Error("an address is completed")
	}
}

func TestImages(t *testing.T) {
	d := newDriver(t)
	shot := write(t, d.home, "my shot's.png", png)
	for _, form := range []string{shot, `"` + shot + `" `, strings.NewReplacer(" ", `\ `, "'", `\'`).Replace(shot), "file://" + strings.ReplaceAll(shot, " ", "%20") + "\r\n"} {
		d.imagesAdded = 0
		s := d.press("see").drop(form).press("<enter>").expect(Prompt, "see [Image 1: my shot's.png] ")
		attaches(t, s, api.Attachment{Name: "Image 1: my shot's.png", Image: []byte(png)})
		d.Restore(s)
		attaches(t, d.press("<enter>").expect(Prompt, s.Text), s.Attach...)
	}
	attaches(t, d.drop(shot).press("<ctrl+u>no<enter>").expect(Prompt, "no"))
	d.press("!file ").drop(shot).press("<enter>").expect(Shell, "file "+shot)
	d.drop("/missing/a.png").press("<enter>").expect(Prompt, "/missing/a.png")
	d.drop(write(t, d.home, "text.png", "text")).shows("is not attached").Clear()

	plain := write(t, d.home, "a.png", png)
	attaches(t, d.press("@~/a.png <enter>").expect(Prompt, "@~/a.png "), api.Attachment{Name: "a.png", Image: []byte(png)})
	attaches(t, d.drop("see @~/a.png now").press("<enter>").expect(Prompt, "see @~/a.png now"), api.Attachment{Path: plain})
	if err := os.Symlink(plain, filepath.Join(d.workspace, "link.png")); err != nil {
		t.Fatal(err)
	}
	attaches(t, d.drop(filepath.Join(d.workspace, "link.png")).press("<enter>").expect(Prompt, "@link.png "), api.Attachment{Path: "link.png"})
	write(t, d.home, "big.png", png+strings.Repeat("x", maxImage))
	d.press("@~/big.png <enter>").shows("nothing was sent").shows("> @~/big.png")
}

func TestKeysWaitForADroppedImage(t *testing.T) {
	d := newDriver(t)
	reading := d.Update(tea.PasteMsg{Content: write(t, d.home, "a.png", png)})
	d.press("why<enter>").shows("reading").run(reading)
	d.expect(Prompt, "[Image 1: a.png] why")
}

func TestClipboard(t *testing.T) {
	d := newDriver(t)
	t.Setenv("WAYLAND_DISPLAY", "made-up")
	t.Setenv("PATH", filepath.Dir(write(t, d.workspace, "bin/wl-paste", "#!/bin/sh\necho planted")))
	d.press("<ctrl+v>").shows("no clipboard to read")
	t.Setenv("PATH", os.Getenv("PATH")+":"+d.home)
	write(t, d.home, "wl-paste", "#!/bin/sh\n[ $3 = text ] && printf '!!ls'")
	d.press("<ctrl+v><enter>").expect(Prompt, "!!ls")
	write(t, d.home, "wl-paste", `#!/bin/sh`+"\n"+`printf '\211PNG\r\n\032\nmade up'`)
	attaches(t, d.press("<ctrl+v><enter>").expect(Prompt, "[Image 1: clipboard] "), api.Attachment{Name: "Image 1: clipboard", Image: []byte(png)})
	write(t, d.home, "wl-paste", "#!/bin/sh\nexec /bin/cat /dev/zero")
	d.press("<ctrl+v>").shows("too large")
}

func TestEditor(t *testing.T) {
	d := newDriver(t)
	edit := func(setting string) *driver {
		t.Setenv("EDITOR", setting)
		e := editor.New(t.Context(), d.workspace, d.unfold(fold.sent))
		err := e.Run()
		d.run(d.Update(edited{e.Text, err}))
		return d
	}
	program := write(t, d.home, "my editor", "#!/bin/sh\ncase $2 in "+d.workspace+"/*) exit 1;; esac\nprintf '\\357\\273\\277%s\\r\\n%s\\r\\n' \"$1\" \"$(cat \"$2\")\" >\"$2\"; echo \"$2\" >~/used")
	d.drop(write(t, d.home, "a.png", png))
	attaches(t, edit("'"+program+"' '!!first line'").press("<enter>").expect(Prompt, "!!first line\n[Image 1: a.png] "), api.Attachment{Name: "Image 1: a.png", Image: []byte(png)})
	used, _ := os.ReadFile(filepath.Join(d.home, "used"))
	if _, err := os.Stat(filepath.Dir(string(used))); !os.IsNotExist(err) {
		t.Errorf("%s is left: %v", used, err)
	}
	d.press("kept")
	edit("false").shows("the editor failed").shows("> kept")
	edit(write(t, d.workspace, "planted", "#!/bin/sh\necho ran >$1")).shows("cannot start an editor").shows("> kept")
	t.Setenv("VISUAL", write(t, d.home, "mine", "#!/bin/sh\necho ran >$1"))
	edit("false").press("<enter>").expect(Prompt, "ran")
}
