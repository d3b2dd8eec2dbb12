package winproc

import (
	"slices"
	"testing"
)

func TestArgumentsAreQuotedAsTheCRuntimeReadsThem(t *testing.T) {
	for arg, want := range map[string]string{
		``: `""`, `a\\b\`: `a\\b\`, `a b`: `"a b"`, "a\tb": "\"a\tb\"", `ab"c`: `"ab\"c"`, `a\"b`: `"a\\\"b"`, `a\\b c\`: `"a\\b c\\"`, `é&%a%`: `é&%a%`,
	} {
		if got, err := Line(`C:\a b\p.exe`, arg); got != `"C:\a b\p.exe" `+want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", arg, got, err, want)
		}
	}
}

func TestABatchFileGetsOnlyText(t *testing.T) {
	if got, err := BatchScript(`C:\a b\npm.cmd`, "run", "", "a&b", `c d\`); got != `"C:\a b\npm.cmd" run "" "a&b" "c d\\"` || err != nil {
		t.Error(got, err)
	}
	for _, arg := range []string{`"&calc`, "%PATH%", "a\nb", "a\rb"} {
		if got, err := BatchScript("a.cmd", arg); err == nil {
			t.Errorf("%q gives %s", arg, got)
		}
	}
}

func TestAnEnvironmentIsSortedAndHasEachNameOnce(t *testing.T) {
	if got, err := Environment("b=1", "Path=old", `=C:=C:\a`, "A_B=", "PATH=a=b", "A=2"); err != nil || !slices.Equal(got, []string{`=C:=C:\a`, "A=2", "A_B=", "b=1", "PATH=a=b"}) {
		t.Error(got, err)
	}
	for _, bad := range []string{"", "A", "=", "A=\x00"} {
		if _, err := Environment(bad); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}
