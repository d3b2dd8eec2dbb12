// Package issuer is a strict OpenID Connect issuer for tests, which also plays OpenRouter's
// sign-in. It checks PKCE, uses each code once, rotates refresh tokens, and ends the sign-in if it sees one twice.
package issuer

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"sync"
)

// ClientID is the one client that it knows.
const ClientID = "bulkhead-test"

// Issuer is an http.Handler. Its user agrees to everything. Set its fields before it serves.
type Issuer struct {
	// Key is what OpenRouter's sign-in makes.
	Key string
	// Life is the seconds for which an access token holds.
	Life int
	// Discovery replaces fields of the discovery document, and Back those with which the browser returns.
	Discovery map[string]any
	Back      url.Values

	mu    sync.Mutex
	codes map[string]url.Values
	// device is the device flow's code, and approved says that the user has entered theirs.
	device   string
	approved bool
	state    State
}

// State is what holds now. Both tokens are empty once the sign-in has ended.
type State struct {
	Access, Refresh, Scope string
	Renewals               int
}

// State may be called while it serves.
func (s *Issuer) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// Expire has the access token stop holding before its time.
func (s *Issuer) Expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.Access = "at-" + rand.Text()
}

func reply(w http.ResponseWriter, status int, fields map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(fields)
}

func refuse(w http.ResponseWriter, code string) {
	reply(w, http.StatusBadRequest, map[string]any{"error": code})
}

func (s *Issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	self := "http://" + r.Host
	if r.TLS != nil {
		self = "https://" + r.Host
	}
	_ = r.ParseForm()
	switch route := r.Method + " " + r.URL.Path; {
	case route == "GET /.well-known/openid-configuration":
		document := map[string]any{
			"issuer": self, "authorization_endpoint": self + "/authorize", "token_endpoint": self + "/token",
			"device_authorization_endpoint": self + "/device", "revocation_endpoint": self + "/revoke",
			"code_challenge_methods_supported": []string{"S256"}, "authorization_response_iss_parameter_supported": true,
		}
		for name, value := range s.Discovery {
			document[name] = value
		}
		reply(w, http.StatusOK, document)
	case route == "GET /auth" && !r.Form.Has("callback_url"):
		_, _ = w.Write([]byte(s.code(r.Form)))
	case route == "GET /auth":
		http.Redirect(w, r, r.Form.Get("callback_url")+"?code="+s.code(r.Form), http.StatusFound)
	case route == "POST /api/v1/auth/keys":
		var body map[string]string
		if json.NewDecoder(r.Body).Decode(&body) != nil || body["code_challenge_method"] != "S256" || s.redeem(body["code"], body["code_verifier"]) == nil {
			reply(w, http.StatusForbidden, nil)
			return
		}
		reply(w, http.StatusOK, map[string]any{"key": s.Key})
	case route == "GET /activate":
		s.approved = r.Form.Get("code") == "WDJB-MJHT"
	case r.Form.Get("client_id") != ClientID || r.Header.Get("Authorization") != "":
		refuse(w, "invalid_client")
	case route == "GET /authorize" && r.Form.Get("response_type") == "code" && r.Form.Get("state") != "":
		back := url.Values{"code": {s.code(r.Form)}, "state": r.Form["state"], "iss": {self}}
		for name, value := range s.Back {
			back[name] = value
		}
		http.Redirect(w, r, r.Form.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	case route == "POST /device":
		s.device, s.approved = s.code(r.Form), false
		reply(w, http.StatusOK, map[string]any{"device_code": s.device, "user_code": "WDJB-MJHT", "verification_uri": self + "/activate", "expires_in": 600, "interval": 1})
	case route == "POST /revoke" && r.Form.Get("token") == s.state.Refresh:
		s.state.Access, s.state.Refresh = "", ""
	case route == "POST /token":
		s.token(w, r.PostForm)
	default:
		refuse(w, "invalid_request")
	}
}

func (s *Issuer) code(asked url.Values) string {
	if s.codes == nil {
		s.codes = map[string]url.Values{}
	}
	code := rand.Text()
	s.codes[code] = asked
	return code
}

// redeem returns the request that a code was made for, or nil.
func (s *Issuer) redeem(code, verifier string) url.Values {
	asked, sum := s.codes[code], sha256.Sum256([]byte(verifier))
	delete(s.codes, code)
	if len(verifier) < 43 || asked.Get("code_challenge_method") != "S256" || asked.Get("code_challenge") != base64.RawURLEncoding.EncodeToString(sum[:]) {
		return nil
	}
	return asked
}

func (s *Issuer) token(w http.ResponseWriter, form url.Values) {
	good := false
	switch form.Get("grant_type") {
	case "authorization_code":
		asked := s.redeem(form.Get("code"), form.Get("code_verifier"))
		good, s.state.Scope = asked != nil && asked.Get("redirect_uri") == form.Get("redirect_uri"), asked.Get("scope")
	case "urn:ietf:params:oauth:grant-type:device_code":
		if !s.approved {
			refuse(w, "authorization_pending")
			return
		}
		good = s.redeem(form.Get("device_code"), form.Get("code_verifier")) != nil
	case "refresh_token":
		good = s.state.Refresh != "" && form.Get("refresh_token") == s.state.Refresh
		s.state.Renewals++
	}
	if !good {
		s.state.Access, s.state.Refresh = "", ""
		refuse(w, "invalid_grant")
		return
	}
	s.state.Access, s.state.Refresh = "at-"+rand.Text(), "rt-"+rand.Text()
	reply(w, http.StatusOK, map[string]any{"access_token": s.state.Access, "refresh_token": s.state.Refresh, "token_type": "Bearer", "expires_in": s.Life})
}
