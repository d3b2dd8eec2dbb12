package dashboard

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/internal/harness"
)

func eachFile(t *testing.T, visit func(name, content string)) {
	t.Helper()
	if err := fs.WalkDir(files, "static", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := files.ReadFile(name)
		visit(name, string(content))
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

// node runs a module beside the pages' own, and returns what it prints.
func node(t *testing.T, module string) []byte {
	t.Helper()
	dir := t.TempDir()
	if err := cmp.Or(os.CopyFS(dir, files), os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"type": "module"}`), 0o644)); err != nil {
		t.Fatal(err)
	}
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), harness.Need(t, "node"), "--input-type=module")
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(module), &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &complaints)
	}
	return out
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestOnlyItsOwnFilesAreServedAndEachUnderThePolicy(t *testing.T) {
	get := func(method, path string) *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		Handler().ServeHTTP(answer, httptest.NewRequest(method, path, nil))
		return answer
	}
	eachFile(t, func(name, content string) {
		answer := get(http.MethodGet, strings.Replace("/"+name, "/static/index.html", "/", 1))
		policy := answer.Header().Get("Content-Security-Policy")
		if answer.Body.String() != content || !strings.Contains(answer.Header().Get("Content-Type"), "/") {
			t.Errorf("%s: %d, %v", name, answer.Code, answer.Header())
		} else if !strings.HasPrefix(policy, "default-src 'none';") || !strings.Contains(policy, "require-trusted-types-for") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: %s", name, policy)
		}
	})
	for _, path := range []string{"/static/", "/static/lib", "/static/%2e%2e/dashboard.go", "/types.d.ts", "/other"} {
		if answer := get(http.MethodGet, path); answer.Code != http.StatusNotFound {
			t.Errorf("%s: %d", path, answer.Code)
		}
	}
	if answer := get(http.MethodPost, "/"); answer.Code != http.StatusMethodNotAllowed {
		t.Errorf("POST: %d", answer.Code)
	}
}

func TestThePagesAreStrictlyTyped(t *testing.T) {
	t.Parallel()
	if out, err := exec.CommandContext(t.Context(), harness.Need(t, "tsc"), "--project", ".").CombinedOutput(); err != nil {
		t.Errorf("tsc: %v\n%s", err, out)
	}
}

func TestNoFileParsesHTMLOrNamesAnotherHostOrEscapesItsTypes(t *testing.T) {
	barred := regexp.MustCompile(`(inner|outer|Adjacent)HTML|DOMParser|document\.write|\beval\(|new Function|@ts-|@(type|param|returns) \{[^}]*\bany\b|https?://[a-z][^/]*`)
	eachFile(t, func(name, content string) {
		for _, found := range barred.FindAllString(content, -1) {
			if found != "http://www.w3.org" { // the name of SVG
				t.Errorf("%s has %s", name, found)
			}
		}
	})
}

func TestNoLanguageLacksAKeyOrAPlaceholder(t *testing.T) {
	t.Parallel()
	all := decode[map[string]map[string]string](t, node(t, `
		import { languages } from './static/lib/words.js';
		const all = {};
		for (const code in languages) all[code] = (await import('./static/lang/' + code + '.js')).default;
		console.log(JSON.stringify(all));`))
	if codes := slices.Sorted(maps.Keys(all)); !slices.Equal(codes, []string{"en", "es", "id", "ja", "zh"}) {
		t.Fatal(codes)
	}
	placeholder := regexp.MustCompile(`\{\w*\}?|\}`)
	placeholders := func(text string) []string { return slices.Sorted(slices.Values(placeholder.FindAllString(text, -1))) }
	for code, texts := range all {
		if len(texts) != len(all["en"]) {
			t.Errorf("%s has %d keys, and English %d", code, len(texts), len(all["en"]))
		}
		for key, english := range all["en"] {
			untranslated := code != "en" && texts[key] == english && strings.Count(english, " ") > 1
			if texts[key] == "" || untranslated || !slices.Equal(placeholders(texts[key]), placeholders(english)) {
				t.Errorf("%s has %q for %s, which is %q", code, texts[key], key, english)
			}
		}
	}
}

func TestThePagesEscapeWhatTheTerminalDoes(t *testing.T) {
	t.Parallel()
	escaped := decode[map[rune][3]string](t, node(t, `
		import { escapeOf, prose, unseen, unseenOrBreaking } from './static/lib/text.js';
		const all = {};
		for (let code = 0; code < 0xe1000; code = code === 0x20000 ? 0xe0000 : code + 1) {
			const one = String.fromCodePoint(code);
			const forms = [prose(one), one.replace(unseen, escapeOf), one.replace(unseenOrBreaking, escapeOf)];
			if (forms.some((form) => form !== one)) all[code] = /\p{Cn}/u.test(one) ? [] : forms;
		}
		console.log(JSON.stringify(all));`))
	// The two may know different editions of Unicode, so only what both have assigned is compared.
	assigned := []*unicode.RangeTable{unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Z, unicode.Cc, unicode.Cf}
	for r := range rune(0xe1000) {
		one := string(r)
		got, changed := escaped[r]
		if !changed {
			got = [3]string{one, one, one}
		}
		if got[0] == "" || 0x20000 < r && r < 0xe0000 || !unicode.In(r, assigned...) {
			continue
		} else if want := [3]string{show.Prose(one), show.Exact(one), show.Line(one)}; got != want {
			t.Errorf("%U: %q, not %q", r, got, want)
		}
	}
}

func TestMarkdownIsParsedAndNeverLosesAWord(t *testing.T) {
	t.Parallel()
	module, err := os.ReadFile("testdata/markdown.js")
	if err != nil {
		t.Fatal(err)
	}
	if out := node(t, string(module)); string(out) != "passed\n" {
		t.Errorf("%s", out)
	}
}
