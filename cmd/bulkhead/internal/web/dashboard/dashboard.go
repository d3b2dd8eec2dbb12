// Package dashboard is the pages of `bulkhead serve`: plain modules and style sheets, served as they are written.
// They hold no data, so anyone may have them. The pages trust nothing that the API tells them, and show it as text.
package dashboard

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

//go:embed static
var files embed.FS

// contentPolicy allows the server's own files and API. With no Trusted Types policy, no string can become HTML or script.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Handler serves the page at /, and its files under /static/.
func Handler() http.Handler {
	// The system's own table of types is not asked: on Windows it may call a script plain text.
	types := map[string]string{".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
	mux := http.NewServeMux()
	serve := func(w http.ResponseWriter, r *http.Request, name string) {
		content, err := fs.ReadFile(files, name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		header := w.Header()
		header.Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		_, _ = w.Write(content) // a client that is gone needs no answer
	}
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { serve(w, r, "static/index.html") })
	mux.HandleFunc("GET /static/", func(w http.ResponseWriter, r *http.Request) { serve(w, r, strings.TrimPrefix(r.URL.Path, "/")) })
	return mux
}
