//go:build linux

package warden

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestHiddenFollowsLinksAndRemembersRenames(t *testing.T) {
	root, data := t.TempDir(), t.TempDir()
	at := func(name string) string { return filepath.Join(root, name) }
	var errs []error
	for name, content := range map[string]string{".env": "", "prod.tfvars": "", "target.txt": "", "renamed.txt": "", "tls.pem": "-----BEGIN PRIVATE KEY-----",
		".env.test": "", "main.go": "", "ca.pem": "-----BEGIN CERTIFICATE-----"} {
		errs = append(errs, os.WriteFile(at(name), []byte(content), 0o600))
	}
	saved, err := json.Marshal(state{Version: stateVersion, Repos: map[string]repo{},
		Secrets: []secret{{Path: at(".env.old"), Origin: at(".env.old"), identity: lstat(at("renamed.txt")).identity()}}})
	errs = append(errs, err, os.WriteFile(filepath.Join(data, "state.json"), saved, 0o600), os.Symlink("target.txt", at(".env.local")), os.Link(at(".env"), at("twin.txt")))
	got, err := Hidden(root, []string{"*.tfvars", "!.env.test"}, data)
	if err := errors.Join(append(errs, err)...); err != nil {
		t.Fatal(err)
	}
	if want := []string{at(".env"), at("prod.tfvars"), at("renamed.txt"), at("target.txt"), at("tls.pem"), at("twin.txt")}; !slices.Equal(got, want) {
		t.Errorf("want %q, got %q", want, got)
	}
}
