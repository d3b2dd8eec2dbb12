package winpath

import (
	"strings"
	"testing"
)

func TestAPathHasOneSpelling(t *testing.T) {
	for path, want := range map[string]string{
		`c:\work`:                       `C:\work`,
		`C:/work//a b/./it's/`:          `C:\work\a b\it's`,
		`C:\`:                           `C:\`,
		`\\?\d:\Work\é`:                 `D:\Work\é`,
		`//?/C:/work`:                   `C:\work`,
		`\\server\share`:                `\\server\share\`,
		`\\?\unc\server\share$\a`:       `\\server\share$\a`,
		`C:\.git\console\com10\nul_a.b`: `C:\.git\console\com10\nul_a.b`,
	} {
		if got, err := Clean(path); got != want || err != nil {
			t.Errorf("Clean(%s) = %s, %v; want %s", path, got, err, want)
		}
	}
}

func TestAPathThatMeansSomethingElseIsRefused(t *testing.T) {
	for path, want := range map[string]string{
		`work`: "absolute", `\work`: "absolute", `C:work`: "current folder", `C:`: "current folder", `C:\a\..\b`: "..",
		`C:\a.`: "dot or a space", `C:\a \b`: "dot or a space", `\\?\C:\a...`: "dot or a space",
		`C:\a:b`: "stream", `C:\.env::$DATA`: "stream", `C:\.git::$INDEX_ALLOCATION\config`: "stream",
		`C:\nul`: "device", `C:\a\Con.txt`: "device", `C:\aux .c`: "device", `C:\COM¹`: "device", `C:\lpt9\a`: "device", `C:\conout$`: "device",
		`\\.\C:\a`: "device", `\\.\pipe\a`: "device", `\??\C:\a`: "device", `\\?\GLOBALROOT\Device\a`: "device", `\\?\Volume{1}\a`: "device",
		`C:\a"b`: "character", `C:\*`: "character", `C:\a<`: "character", "C:\\a\x00": "character", "C:\\a\n": "character", "C:\\\xff": "no name",
		`\\server`: "SHARE", `\\server\..\a`: "SHARE", `\\\a`: "SHARE", `C:\` + strings.Repeat("a", maxPath): "longer",
	} {
		if got, err := Clean(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Clean(%.40q) = %.40q, %v; want an error with %q", path, got, err, want)
		}
	}
}

func TestWithinIgnoresCaseAndKeepsToWholeNames(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{`C:\Work\É`, `C:\work\é`}: true, {`C:\work\a`, `C:\WORK`}: true, {`C:\a`, `C:\`}: true, {`C:\`, `C:\`}: true,
		{`C:\work2`, `C:\work`}: false, {`D:\work`, `C:\work`}: false, {`C:\`, `C:\a`}: false, {`\\a\b\c`, ``}: false,
	} {
		if Within(pair[0], pair[1]) != want {
			t.Errorf("Within(%s, %s) is not %t", pair[0], pair[1], want)
		}
	}
}

func FuzzClean(f *testing.F) {
	for _, seed := range []string{`c:/a/./b`, `\\?\UNC\a\b\c`, `\\?\C:\a.`, `\\a\b`, `C:\a:b`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		clean, err := Clean(path)
		if err != nil || len(clean) > maxPath {
			return
		}
		if again, err := Clean(clean); again != clean || err != nil || strings.ContainsAny(clean[2:], `:/?*"`) || !Within(clean, clean) {
			t.Fatalf("%q became %q, and then %q, %v", path, clean, again, err)
		}
	})
}
