package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Kind says what a retry could do for a Failure.
type Kind int

// The kinds of failure.
const (
	Fatal Kind = iota
	Transient
	RateLimited
	// Cut is a stream that ended, or stopped making sense, before its last event.
	Cut
	Stalled
)

// Failure is a model request that gave no answer.
type Failure struct {
	Kind Kind
	// Reason is for the user. Lines after the first are hints.
	Reason string
	// RetryAfter is the wait that the provider asked for, if any.
	RetryAfter time.Duration
	// TooLong says that a shorter request might succeed.
	TooLong bool
}

func (f *Failure) Error() string { return f.Reason }

// Overflow is what the user is told when the history no longer fits.
const (
	Overflow     = "the conversation no longer fits in the model's context window"
	OverflowHint = "\nStart a new session, or resume this one with a model that has a larger window."
)

// tooLong lists how providers say that a request does not fit. The tests have a whole error of each.
func tooLong() []string {
	return []string{
		"context_length_exceeded", "request_too_large", "context length", "context window", "context size", "context limit",
		"prompt is too long", "prompt too long", "input is too long", "exceeds the maximum number of tokens", "maximum prompt length",
		"reduce the length of the messages", "maximum allowed input length", "input tokens exceed", "exceeded model token limit", "prompt token count of",
		"range of input length",
	}
}

func garbled(data []byte) error {
	return &Failure{Kind: Cut, Reason: fmt.Sprintf("the model's stream holds an event that cannot be read: %q", excerpt(string(data), 120))}
}

// apiError is an error in any provider's words: an object or a bare string.
type apiError struct{ kind, code, message string }

func (e *apiError) UnmarshalJSON(data []byte) error {
	var fields struct{ Type, Code, Message, Detail looseText }
	if data[0] != '{' {
		return (*looseText)(&e.message).UnmarshalJSON(data)
	}
	err := json.Unmarshal(data, &fields)
	*e = apiError{string(fields.Type), string(fields.Code), string(cmp.Or(fields.Message, fields.Detail))}
	return err
}

// parseError finds the error in a body: under "error", in Gemini's list, or bare.
func parseError(body []byte) apiError {
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var wrapped struct{ Error apiError }
	if json.Unmarshal(body, &wrapped) == nil && wrapped.Error != (apiError{}) {
		return wrapped.Error
	}
	var bare apiError
	if json.Unmarshal(body, &bare) == nil && bare.message != "" {
		return bare
	}
	return apiError{message: string(body)}
}

// failure classifies an error. The status is zero for one inside a stream.
func (e apiError) failure(status int) *Failure {
	said := cmp.Or(excerpt(e.message, 600), excerpt(cmp.Or(e.code, e.kind), 100), "no reason given")
	reason := fmt.Sprintf("the model's provider answered %d: %s", status, said)
	words := strings.ToLower(e.kind + " " + e.code + " " + e.message)
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(words, phrase) })
	}
	if status == 0 {
		reason = "the model's provider reported an error: " + said
		status, _ = strconv.Atoi(e.code)
	}
	if status < 400 || status > 599 {
		switch {
		case has("rate_limit"):
			status = http.StatusTooManyRequests
		case has("tool_use_failed"): // Groq's word for a badly written call; another try may do better
			status = http.StatusInternalServerError
		case has("invalid_", "authentication_error", "permission_error", "not_found", "billing_error", "_policy"):
			status = http.StatusBadRequest
		case status == 0 || status > 599:
			status = http.StatusInternalServerError
		}
	}
	switch {
	case has("insufficient_quota"):
		return &Failure{Reason: reason + "\nCheck the account's credit and spending limit."}
	case status == http.StatusRequestEntityTooLarge, status != http.StatusTooManyRequests && has(tooLong()...):
		return &Failure{Reason: Overflow + "\nThe provider said: " + said + OverflowHint, TooLong: true}
	case status == http.StatusTooManyRequests:
		return &Failure{Kind: RateLimited, Reason: reason}
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status >= 500 && status != http.StatusNotImplemented:
		return &Failure{Kind: Transient, Reason: reason}
	case status == http.StatusNotFound:
		reason += "\nCheck --model and --base-url."
	}
	return &Failure{Reason: reason}
}

// retryAfter reads OpenAI's milliseconds, or the standard seconds or date.
func retryAfter(header http.Header, now time.Time) time.Duration {
	const longest = 365 * 24 * time.Hour
	value := header.Get("Retry-After")
	for _, text := range []string{header.Get("Retry-After-Ms") + "ms", value + "s"} {
		if wait, err := time.ParseDuration(text); err == nil {
			return min(max(wait, 0), longest)
		}
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(date.Sub(now), 0), longest)
	}
	return 0
}
