package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

const storeExample = "Write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, with %-escapes for characters such as @, / and #."

var sslModes = []string{"disable", "allow", "prefer", "require", "verify-ca", "verify-full"}

func storeURL(raw any, at place) (any, error) {
	return text(func(s string) (string, error) {
		_, _, err := database(s)
		return s, err
	})(raw, at)
}

// database reads a PostgreSQL URL, and spells it so that the store worker and the supervisor cannot
// disagree on its server. No error quotes a part that could be the password.
func database(written string) (setup wire.StoreSetup, password string, _ error) {
	u, err := url.Parse(written)
	if _, bad := word(written); bad != nil || err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" || u.Opaque != "" || strings.Contains(written, "#") {
		return setup, "", errors.New("it is not a PostgreSQL URL\n" + storeExample)
	}
	query, err := url.ParseQuery(u.RawQuery)
	for name, values := range query {
		if len(values) > 1 || !slices.Contains([]string{"host", "port", "user", "password", "sslmode", "channel_binding"}, name) {
			err = errors.ErrUnsupported
		}
	}
	if err != nil {
		return setup, "", errors.New("it may have only host, port, user, password, sslmode and channel_binding after the ?, each once\nA server's certificate goes in ca_file.")
	}
	password, _ = u.User.Password()
	user, password := cmp.Or(query.Get("user"), u.User.Username()), cmp.Or(query.Get("password"), password)
	host, port := cmp.Or(query.Get("host"), u.Hostname()), cmp.Or(query.Get("port"), u.Port(), "5432")
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || user == "" || host == "" || strings.Contains(host, ",") || strings.Contains(u.Path, "@") {
		return setup, "", errors.New("it needs a user and one server\n" + storeExample)
	}
	setup.Network, setup.Address = "tcp", net.JoinHostPort(host, port)
	mode := strings.ToLower(query.Get("sslmode"))
	if mode != "" && !slices.Contains(sslModes, mode) {
		return setup, "", fmt.Errorf("its sslmode is unknown\nUse one of: %s.", strings.Join(sslModes, ", "))
	}
	switch address, _ := netip.ParseAddr(host); {
	case strings.HasPrefix(host, "/"):
		setup.Network, setup.Address, host, mode = "unix", strings.TrimRight(host, "/")+"/.s.PGSQL."+port, "localhost", "disable"
	case address.Zone() != "" || !address.IsValid() && strings.Trim(strings.ToLower(host), "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "":
		return setup, "", errors.New("its server is neither a name, an address nor a socket's folder\n" + storeExample)
	case address.IsLoopback() || strings.EqualFold(host, "localhost"):
		mode = cmp.Or(mode, "prefer")
	}
	options := url.Values{"sslmode": {cmp.Or(mode, "verify-full")}, "channel_binding": {cmp.Or(query.Get("channel_binding"), "prefer")}}
	plain := url.URL{Scheme: "postgres", User: url.UserPassword(user, password), Host: net.JoinHostPort(host, port), Path: u.Path, RawQuery: options.Encode()}
	setup.URL = plain.String()
	return setup, password, nil
}

// addStore says where the store is, and has the password of every layer redacted.
func addStore(to *resolved.Accounts, layers []Layer) {
	for _, l := range layers {
		written := Text([]Layer{l}, "store_url")
		if written == "" {
			continue
		}
		var password string
		if to.Store, password, _ = database(written); password != "" { // it was checked
			_, login, _ := strings.Cut(written[:max(0, strings.LastIndexByte(written, '@'))], "//")
			_, asWritten, _ := strings.Cut(login, ":")
			origin := l["store_url"].Origin
			to.Secrets[origin] = append(to.Secrets[origin], password, asWritten, url.QueryEscape(password))
			to.KeyVariables = append(to.KeyVariables, variableOf("store_url"))
		}
	}
	to.Store.Embedding = Text(layers, "embedding_model")
}
