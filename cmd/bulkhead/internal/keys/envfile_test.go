package keys

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readEnv(t *testing.T, content string) (map[string]string, error) {
	path := filepath.Join(t.TempDir(), "keys")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Settings{}.With(map[string]string{"key_env": "K"}).ReadEnvFile(path)
}

func TestEnvFilesAsPeopleWriteThem(t *testing.T) {
	for _, content := range []string{
		"K=a#1=", "\ufeffK=a#1=\r\n", "# K=no\r\rK=a#1=\r", "  export  K = a#1=\t# mine\n", "export\tK='a#1=' # it's\n", `K="a#1="`, "K=`a#1=`",
		"K=old\n\nK=a#1=\nOPENAI_API_KEY=\nGROQ_API_KEY= # later", "\xff\xfeK\x00=\x00a\x00#\x001\x00=\x00\r\x00\n\x00",
		"K=a#1=\nPEM=\"one \\\"\nK=inside\n\"\n", "odd line\nURL=${HOST}/x\nOPEN='never closed\nK=a#1=",
		"NAME=\"Bob\nK=\"a#1=\"\n", "k=a#1=", "K=a#1=\nk=other", "A=1\n\ufeffK=a#1=", "K=a#1=\nGROQ_API_KEY=# fill me",
		"K=a#1=\nHTTPS_PROXY=p\nOPENAI_BASE_URL=u\nBULKHEAD_SANDBOX=off\nBULKHEAD_KEY_COMMAND=c\nAWS_REGION=r\nAZURE_OPENAI_ENDPOINT=e\nLD_PRELOAD=l\nPATH=.\nSTRIPE_API_KEY=s",
	} {
		if got, err := readEnv(t, content); !maps.Equal(got, map[string]string{"K": "a#1="}) {
			t.Errorf("%q: %q, %v", content, got, err)
		}
	}
	for content, want := range map[string]string{
		"A='1\n2'\nK=\"SECRET": "line 3: K has no closing quote", "K=$(echo SECRET)": "nothing is expanded", "K='SECRET\nmore'": "line break",
		"K=“SECRET”": "no key has", strings.Repeat("#", maxEnvFile+1): "over the limit of 1 MiB",
	} {
		if _, err := readEnv(t, content); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.40q: %v", content, err)
		}
	}
}

func FuzzEnvFile(f *testing.F) {
	f.Add("export A = \"b\\\"\n\" # c\r\nD='e\nF=$g")
	f.Fuzz(func(t *testing.T, text string) {
		for name, value := range parseEnv(text) {
			if name == "" || strings.Contains(name, "=") || value.fault == "" && strings.ContainsAny(value.text, "\x00\r\n") {
				t.Errorf("%q is %+v", name, value)
			}
		}
	})
}
