package client

import (
	"bytes"
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"
)

// Position counts from 0.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Range leaves out its End.
type Range struct{ Start, End Position }

// Location is a range of a file.
type Location struct {
	URI   URI
	Range Range
}

// Diagnostic is one problem. Its Severity is 1 for an error and 2 for a warning, or is left out.
type Diagnostic struct {
	Range           Range
	Severity        int
	Code            Code
	Source, Message string
}

// Code is a string or a number.
type Code string

// UnmarshalJSON takes either.
func (c *Code) UnmarshalJSON(data []byte) error {
	if string(data) != "null" {
		*c = Code(bytes.Trim(data[:min(len(data), 100)], `"`))
	}
	return nil
}

// Symbol is any of the protocol's three forms of one.
type Symbol struct {
	Name, ContainerName, Detail string
	Kind                        int
	Location                    Location
	SelectionRange              *Range
	Children                    []Symbol
}

// TextEdit replaces a range.
type TextEdit struct {
	Range   Range
	NewText string
}

// URI names a file, or something that only the server knows.
type URI string

// uriOf escapes all that any server's parser might take for syntax.
func uriOf(path string) URI {
	volume := filepath.VolumeName(path)
	escaped := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(filepath.ToSlash(path[len(volume):])))
	if volume != "" {
		volume = "/" + filepath.ToSlash(volume)
	}
	return URI("file://" + volume + escaped)
}

// Path is absolute and clean, or empty if the URI is not a file's.
func (u URI) Path() string {
	rest, isFile := strings.CutPrefix(string(u), "file:")
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, "//localhost/"), "///")
	path, err := url.PathUnescape(strings.TrimPrefix(rest, "/"))
	if !isFile || err != nil || strings.HasPrefix(rest, "//") || len(path) > 4096 {
		return ""
	} else if filepath.VolumeName(path) == "" {
		path = "/" + path
	}
	return filepath.Clean(filepath.FromSlash(path))
}

// oneOrMany is a list that may be sent as its only item.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' && string(data) != "null" {
		data = append(append([]byte("["), data...), ']')
	}
	return json.Unmarshal(data, (*[]T)(list))
}

// markup is a string, or an object with one.
type markup struct{ Value string }

func (m *markup) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &m.Value)
	}
	type plain markup
	return json.Unmarshal(data, (*plain)(m))
}

type documentID struct {
	URI        URI     `json:"uri"`
	LanguageID string  `json:"languageId,omitempty"`
	Version    int     `json:"version,omitempty"`
	Text       *string `json:"text,omitempty"`
}

type wholeText struct {
	Text string `json:"text"`
}

// about has the parameters of every request and notice that concerns one file.
type about struct {
	Document documentID      `json:"textDocument"`
	Position *Position       `json:"position,omitempty"`
	Changes  []wholeText     `json:"contentChanges,omitempty"`
	Context  json.RawMessage `json:"context,omitempty"`
	NewName  string          `json:"newName,omitempty"`
}

func aboutFile(path string) about { return about{Document: documentID{URI: uriOf(path)}} }

type workspaceFolder struct {
	URI  URI    `json:"uri"`
	Name string `json:"name"`
}

// capabilities offers no way to apply an edit, move a file or show a document.
const capabilities = `{
	"general": {"positionEncodings": ["utf-16"]},
	"window": {"workDoneProgress": true},
	"workspace": {"configuration": true, "workspaceFolders": true, "symbol": {}, "workspaceEdit": {"documentChanges": true},
		"didChangeWatchedFiles": {"dynamicRegistration": true}},
	"textDocument": {"synchronization": {"didSave": true}, "definition": {}, "references": {}, "rename": {}, "diagnostic": {},
		"hover": {"contentFormat": ["plaintext", "markdown"]}, "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
		"publishDiagnostics": {"versionSupport": true}},
	"experimental": {"serverStatusNotification": true}
}`
