package oauth

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
)

// OpenRouter has the user make a key at that service, which is at origin.
// With no browser here, its page shows a code to paste.
func (s Session) OpenRouter(ctx context.Context, origin string) (key string, err error) {
	if !Guarded(origin) {
		return "", errors.New("a sign-in needs an https:// address")
	}
	client, err := s.Route.Client()
	if err != nil {
		return "", err
	}
	verifier := oauth2.GenerateVerifier()
	code, err := s.openRouterCode(ctx, origin+"/auth?"+url.Values{
		"code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"}, "key_label": {"Bulkhead"},
	}.Encode())
	if err != nil {
		return "", err
	}
	body, err := json.Marshal(map[string]string{"code": code, "code_verifier": verifier, "code_challenge_method": "S256"})
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, origin+"/api/v1/auth/keys", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	made, err := Fetch[struct{ Key string }](client, request)
	if err != nil {
		return "", fmt.Errorf("OpenRouter gave no key: %w\nA code works once, and not for long. Sign in again.", err)
	}
	return made.Key, nil
}

func (s Session) openRouterCode(ctx context.Context, page string) (string, error) {
	if s.Browse == nil {
		s.User.Say("On any device, go to:\n" + page)
		code, err := s.User.Secret(ctx, "Paste the code that it shows")
		return strings.TrimSpace(code), err
	}
	// A path that nobody can guess stands in for state.
	back, err := listen("http://localhost/"+rand.Text(), "")
	if err != nil {
		return "", err
	}
	defer back.close()
	query, err := s.visit(ctx, page+"&callback_url="+url.QueryEscape(back.url), back)
	if err != nil {
		return "", err
	}
	return codeIn(query)
}
