package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"

	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/cmd/bulkhead/internal/tokens"
)

// call is one request whose token is good. The request's context ends if the token is revoked.
type call struct {
	*server
	w     http.ResponseWriter
	r     *http.Request
	token tokens.Token
	// workspaces is all that the answer may tell of: the token's, or the one of them that the query names. It is never empty.
	workspaces []string
	// session is set if the path has one.
	session *host.Session
}

// problem is an error that the client is told. Any other is logged, and the client gets a 500.
type problem struct {
	status  int
	message string
}

func (p *problem) Error() string { return p.message }

func fault(status int, format string, args ...any) error {
	return &problem{status, fmt.Sprintf(format, args...)}
}

// capFor is the most that the token gets in one of its workspaces.
func (c *call) capFor(workspace string) host.Cap {
	return host.Cap{Name: capName(c.token), Workspace: workspace, Profile: c.token.Profile, Hosts: c.token.Hosts, MaxCost: c.token.MaxCost, Approver: true}
}

func capName(token tokens.Token) string { return "token:" + token.Name }

// narrow keeps the call to one workspace, if one is named.
func (c *call) narrow(workspace string) error {
	if workspace == "" {
		return nil
	} else if !slices.Contains(c.workspaces, workspace) {
		return fault(http.StatusForbidden, "this token is not for that workspace\nGET /api/v1/token lists its own.")
	}
	c.workspaces = []string{workspace}
	return nil
}

// scope finds what the query and the path name, within the token's workspaces.
func (c *call) scope() (err error) {
	c.workspaces = c.token.Workspaces
	if err = c.narrow(c.r.URL.Query().Get("workspace")); err != nil || c.r.PathValue("session") == "" {
		return err
	}
	for _, workspace := range c.workspaces {
		if c.session, err = c.Host.Session(c.capFor(workspace), c.r.PathValue("session")); !errors.Is(err, host.ErrNotFound) {
			c.workspaces = []string{workspace}
			break
		}
	}
	return err
}

// number reads a whole number from the query.
func (c *call) number(name string, usual, least, most int) (int, error) {
	text := c.r.URL.Query().Get(name)
	if text == "" {
		return usual, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, fault(http.StatusBadRequest, "%s must be a whole number from %d to %d", name, least, most)
	}
	return n, nil
}

// body reads the request's JSON, in which a member that T lacks is an error. No body gives the zero T.
func body[T any](c *call) (value T, _ error) {
	data, err := io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, maxBody))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return value, fault(http.StatusRequestEntityTooLarge, "the body is over %d MiB", maxBody>>20)
	} else if err != nil {
		return value, fault(http.StatusBadRequest, "the body did not arrive whole")
	} else if _, err := c.gate.tokenOf(c.r); err != nil { // it may have been revoked while the body came
		return value, err
	} else if len(data) == 0 {
		return value, nil
	} else if kind, _, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type")); kind != "application/json" {
		return value, fault(http.StatusUnsupportedMediaType, "the body must be sent with Content-Type: application/json")
	} else if !utf8.Valid(data) {
		return value, fault(http.StatusBadRequest, "the body is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		return value, fault(http.StatusBadRequest, "the body cannot be read: %.200s", err)
	} else if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return value, fault(http.StatusBadRequest, "the body has more than one JSON value")
	}
	return value, nil
}

// reply ends a call with JSON.
func reply[T any](c *call, status int, value T) error { return writeJSON(c.w, status, value) }

func writeJSON[T any](w http.ResponseWriter, status int, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // a client that is gone needs no answer
	return nil
}

// statusOf is 500 for an error that the client is not told.
func statusOf(err error) int {
	if p, ok := errors.AsType[*problem](err); ok {
		return p.status
	}
	for kind, status := range map[error]int{
		host.ErrInvalid: http.StatusBadRequest, host.ErrForbidden: http.StatusForbidden, host.ErrNotFound: http.StatusNotFound,
		host.ErrBusy: http.StatusConflict, host.ErrLimit: http.StatusTooManyRequests,
	} {
		if errors.Is(err, kind) {
			return status
		}
	}
	return http.StatusInternalServerError
}

func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	status, message := statusOf(err), err.Error()
	switch status {
	case http.StatusInternalServerError:
		s.Log.Error("a request failed", "route", r.Pattern, "error", message)
		message = "the server met a fault of its own\nIts log has more."
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="bulkhead"`)
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	_ = writeJSON(w, status, map[string]map[string]string{"error": {"message": message}}) // text always encodes
}
