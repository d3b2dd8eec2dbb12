package keys

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/keys/oauth"
)

// usualLife is how long a command's key is used when nothing says when it expires.
const usualLife = 5 * time.Minute

// printed is a command's JSON, with its names in lower case and without underscores.
type printed map[string]json.RawMessage

func parsePrinted(text []byte) (printed, error) {
	var spelt printed
	if json.Unmarshal(text, &spelt) != nil {
		return nil, errors.New("its JSON cannot be read") // the parser's error may quote the key
	}
	fields := printed{}
	for name, value := range spelt {
		fields[strings.ToLower(strings.ReplaceAll(name, "_", ""))] = value
	}
	// az prints both expiresOn, in local time with no zone, and this.
	if exact, ok := spelt["expires_on"]; ok {
		fields["expireson"] = exact
	}
	return fields, nil
}

// first returns the first of the fields that is a string or a number.
func (p printed) first(names ...string) string {
	for _, name := range names {
		var text string
		var number json.Number
		if json.Unmarshal(p[name], &text) == nil && text != "" || json.Unmarshal(p[name], &number) == nil && number != "" {
			return cmp.Or(text, number.String())
		}
	}
	return ""
}

// parseOutput reads a bare token, or what az, gcloud, an OAuth server or AWS's credential_process prints.
func parseOutput(text string, now time.Time) (key string, expires time.Time, err error) {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "{") {
		key, expires, err = parseJSON(text, now)
	} else {
		key, err = Clean(text)
	}
	if err != nil {
		return "", time.Time{}, err
	}
	if expires = cmp.Or(expires, oauth.ExpiryOf(key), now.Add(usualLife)); !expires.After(now) {
		return "", time.Time{}, errors.New("the token expired at " + expires.Format(time.RFC3339))
	}
	return key, expires, nil
}

func parseJSON(text string, now time.Time) (key string, expires time.Time, err error) {
	fields, err := parsePrinted([]byte(text))
	if err != nil {
		return "", expires, err
	}
	if inner, err := parsePrinted(fields["credential"]); err == nil && len(inner) > 0 { // gcloud config config-helper
		fields = inner
	}
	if when := fields.first("expireson", "expiration", "tokenexpiry", "expiry", "expiresat", "expiretime", "expires"); when != "" {
		if expires, err = parseTime(when); err != nil {
			return "", expires, err
		}
	} else if seconds, err := strconv.ParseInt(fields.first("expiresin"), 10, 32); err == nil {
		expires = now.Add(time.Duration(seconds) * time.Second)
	}
	if fields["accesskeyid"] != nil {
		key, err = awsKey(fields)
	} else if token := fields.first("accesstoken", "token", "key", "apikey"); token != "" {
		key, err = Clean(token)
	} else {
		err = errors.New("its JSON has no access_token, token or key")
	}
	return key, expires, err
}

// awsKey is credential_process's form, on one line.
func awsKey(fields printed) (string, error) {
	credentials := struct {
		Version         int
		AccessKeyID     string `json:"AccessKeyId"`
		SecretAccessKey string
		SessionToken    string `json:",omitempty"`
	}{1, fields.first("accesskeyid"), fields.first("secretaccesskey"), fields.first("sessiontoken")}
	if credentials.AccessKeyID == "" || credentials.SecretAccessKey == "" {
		return "", errors.New("AWS credentials need AccessKeyId and SecretAccessKey")
	}
	line, err := json.Marshal(credentials)
	if err != nil {
		return "", err
	}
	return Clean(string(line))
}

func parseTime(text string) (time.Time, error) {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n > 0 && n < 1e14 {
		if n > 1e11 {
			n /= 1000 // milliseconds
		}
		return time.Unix(int64(n), 0), nil
	}
	for _, form := range []struct {
		layout string
		zone   *time.Location
	}{{time.RFC3339, time.UTC}, {"2006-01-02T15:04:05Z0700", time.UTC}, {"2006-01-02T15:04:05", time.UTC}, {time.DateTime, time.Local}} {
		if when, err := time.ParseInLocation(form.layout, text, form.zone); err == nil {
			return when, nil
		}
	}
	return time.Time{}, errors.New("its expiry is neither an RFC 3339 time nor seconds since 1970")
}
