package tokens

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"
)

func holding(t *testing.T, content string) File {
	path := filepath.Join(t.TempDir(), "tokens.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return File(path)
}

func sample(t testing.TB) string {
	data, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheSampleOfVersion1Opens(t *testing.T) {
	want := Token{"laptop", hashOf("bht_sample"), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), []string{"/home/you/app", "/home/you/site"}, "write", []string{"example.com:443"}, 2.5}
	for _, content := range []string{sample(t), "\uFEFF" + strings.ReplaceAll(sample(t), "\n", "\r\n")} {
		all, err := holding(t, content).List()
		if got, _ := Find(all, "bht_sample"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
		for _, wrong := range []string{"", "bht_sampl", want.Hash} {
			if _, found := Find(all, wrong); found {
				t.Errorf("%q is taken", wrong)
			}
		}
	}
}

func TestAFileThatCannotBeReadAdmitsNobodyAndIsLeftAlone(t *testing.T) {
	for _, content := range []string{"", "{", strings.Replace(sample(t), `"version": 1`, `"version": 2`, 1), `{"version":1,"tokens":[{"name":"x"}]}`} {
		file := holding(t, content)
		all, unread := file.List()
		_, unmade := file.Create(Token{Name: "new"})
		if now, _ := os.ReadFile(string(file)); all != nil || unread == nil || unmade == nil || string(now) != content {
			t.Errorf("%q: %v, %v, %v", content, all, unread, unmade)
		}
	}
}

func TestChangesAtOnceUndoNoRevocation(t *testing.T) {
	file := holding(t, sample(t))
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			var err error
			if i == 4 {
				err = file.Revoke("laptop")
			} else {
				_, err = file.Create(Token{Name: fmt.Sprint("t", i), Workspaces: []string{"/w"}})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	left, err := file.List()
	if _, found := Find(left, "bht_sample"); found || len(left) != 7 {
		t.Errorf("got %+v, %v", left, err)
	}
}
