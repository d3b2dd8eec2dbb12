// Package trouble words a network failure for the user, from the facts that the
// supervisor states. It decides nothing: the request has failed already.
package trouble

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"bulkhead/workers/sdk/wire"
)

// Remedy returns, as lines to add, the setting that mends a connection that failed for
// this reason. It is empty if there is none, and another try may then do better.
func Remedy(reason string) string {
	const login = "\nPut the right user and password in the proxy's address: USER:PASSWORD@HOST:PORT."
	// The phrases are those of Go's libraries. The supervisor's tests provoke them for real.
	switch {
	case has(reason, "x509: certificate signed by unknown authority", "x509: failed to load system roots"):
		return "\nThe certificate has an unknown issuer. If that is your company's own CA, set ca_file to its PEM file."
	case has(reason, "tls: failed to verify certificate"):
		return "\nCheck base_url, ca_file and this machine's clock."
	case has(reason, "pin mismatch: "):
		return "\nNo key in its chain is listed under pins. Add this one only if you know that the host changed its key."
	case has(reason, "tls: first record does not look like", "tls: unsupported SSLv2", "tls: received record with version", "tls: oversized record"):
		return "\nIt does not speak TLS. Check the scheme and port of base_url, and of any proxy."
	case has(reason, "the proxy answered 407"):
		return login
	case has(reason, "the proxy answered 403"):
		return "\nHave the proxy allow this host, or list the host in no_proxy or NO_PROXY."
	// Before the last colon stand host names, which may hold any word.
	case has(reason, "socks connect ") && has(reason[strings.LastIndex(reason, ":")+1:], "authentication", "password"):
		return "\nThe SOCKS login failed." + login
	}
	return ""
}

func has(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// Rejection words a provider's redirect or its refusal of the key, as the gateway passed it on. For any other answer it is empty.
func Rejection(answer *http.Response, body []byte) string {
	status, host, source := answer.StatusCode, answer.Header.Get(wire.AskedHeader), answer.Header.Get(wire.KeySourceHeader)
	// Gemini answers a bad key with 400.
	badKey := status == http.StatusBadRequest && (bytes.Contains(body, []byte("API_KEY_INVALID")) || bytes.Contains(body, []byte("pass a valid API key")))
	said := fmt.Sprintf("\nIt said: %.400s", strings.Join(strings.Fields(string(body)), " "))
	if len(body) == 0 {
		said = ""
	}
	switch {
	case host == "":
		return ""
	case status < http.StatusBadRequest:
		return fmt.Sprintf("%s answered with a redirect (%d) to %.200q\nA key goes only to its own address, so none is followed. Set base_url to the final address.",
			host, status, answer.Header.Get("Location"))
	case status != http.StatusUnauthorized && status != http.StatusForbidden && !badKey:
		return ""
	case answer.Header.Get(wire.KeySentHeader) != "true":
		return fmt.Sprintf("%s wants a key (%d), and none was sent%s\nSet %s.", host, status, said, source)
	}
	return fmt.Sprintf("%s rejected the key from %s (%d)%s\nCheck that the key is current, is meant for this address, and may use this model.", host, source, status, said)
}
