package client

import (
	"bytes"
	"encoding/json"
	"testing"
)

// FuzzParse holds the short way with a command's output to the long one.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"aGk=", "", `aGk=","stderr":"aGk=`, `\u0061Gk=`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, middle string) {
		line := []byte(`{"type":"exec","exec":{"stdout":"` + middle + "\"}}\n")
		var short, long envelope
		err := parse(&short, line)
		if json.Unmarshal(line, &long) != nil || long.Exec == nil {
			return
		}
		if err != nil || short.Type != long.Type || !bytes.Equal(short.Exec.Stdout, long.Exec.Stdout) || !bytes.Equal(short.Exec.Stderr, long.Exec.Stderr) {
			t.Fatalf("%q gives %+v (%v), want %+v", line, short.Exec, err, long.Exec)
		}
	})
}
