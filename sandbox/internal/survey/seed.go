package survey

import (
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// seed writes settings into a private folder. A file is written again only when
// it is gone or the user's own settings have changed, so edits made inside last.
func (s *finder) seed(dir string, settings map[string]string) {
	for name, text := range settings {
		record := filepath.Join("seeded", filepath.Base(dir), name)
		last, _ := os.ReadFile(filepath.Join(s.project, record)) // absent at first
		if string(last) == text && (text == "" || hasAny(dir, name)) {
			continue
		}
		// A worker may have put anything in the way, and then goes without.
		if replaceIn(dir, name, text) == nil {
			_ = replaceIn(s.project, record, text)
		}
	}
}

// replaceIn replaces a file in one step, and follows no link out of dir.
func replaceIn(dir, name, text string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	temp := name + "." + rand.Text()
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
	}
	return err
}

// publicURL returns an address less its user, password and query, or nothing if it is none.
func publicURL(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	// A password with a bare slash, ? or # in it is read as a port and what follows.
	if err != nil || u.Scheme == "" || u.Opaque != "" || u.Host == "" && u.Scheme != "file" ||
		u.User == nil && strings.Contains(address, "@") && !strings.Contains(u.Path, "/@") {
		return ""
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

// publicURLs is publicURL for a list with white space between its items.
func publicURLs(list string) (addresses []string) {
	for address := range strings.FieldsSeq(list) {
		if address = publicURL(address); address != "" {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// expand fills in ${NAME} from the user's environment. A name that suggests a
// secret stays out, even of a path.
func (s *finder) expand(value string) string {
	return os.Expand(value, func(name string) string {
		name = strings.TrimSuffix(strings.TrimPrefix(name, "env."), "?")
		for _, word := range []string{"TOKEN", "SECRET", "PASS", "KEY", "AUTH"} {
			if strings.Contains(strings.ToUpper(name), word) {
				return ""
			}
		}
		if name == "user.home" {
			name = "HOME"
		}
		return s.getenv(name)
	})
}
