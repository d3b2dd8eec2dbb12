package adapt

import (
	"os"
	"slices"
)

// systemBundles are where Debian, Red Hat, SUSE and Alpine keep their roots.
var systemBundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

// bundleVariables each name a file that replaces a program's own roots.
var bundleVariables = []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT",
	"CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE", "CONDA_SSL_VERIFY", "NIX_SSL_CERT_FILE"}

// certificates has programs trust ExtraCA beside what they did. It returns all
// the roots as PEM, or nothing if there is no ExtraCA.
func (a *adapter) certificates() []byte {
	if len(a.ExtraCA) == 0 {
		return nil
	}
	var files []string
	for _, file := range systemBundles {
		if _, err := os.Stat(file); err == nil {
			files = append(files, file)
			break
		}
	}
	for _, name := range bundleVariables {
		if file := os.Getenv(name); file != "" && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	roots := a.extraAnd(files...)
	if bundle := a.write("roots.pem", roots, 0o600); bundle != "" {
		a.set(bundle, bundleVariables...)
	}
	// Node adds these to its own, and is slow to start if given them all.
	if extra := a.write("extra.pem", a.extraAnd(os.Getenv("NODE_EXTRA_CA_CERTS")), 0o600); extra != "" {
		a.set(extra, "NODE_EXTRA_CA_CERTS", "DENO_CERT")
	}
	return roots
}

func (a *adapter) extraAnd(files ...string) []byte {
	all := slices.Clone(a.ExtraCA)
	for _, file := range files {
		text, _ := os.ReadFile(file) // one that cannot be read was not trusted either
		all = slices.Concat(all, []byte("\n"), text)
	}
	return all
}
