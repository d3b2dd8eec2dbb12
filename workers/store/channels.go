package store

import (
	"context"
	"crypto/x509"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/crypto/x509roots/fallback/bundle"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/forward"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// serverConfig has every connection go through the supervisor. TLS ends here, as PostgreSQL begins it mid-stream.
func serverConfig(setup wire.StoreSetup, dial sdk.Dialer) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(setup.URL)
	if err != nil { // which quotes the URL
		return nil, errors.New("store_url has an option that PostgreSQL's driver refuses\nchannel_binding is disable, prefer or require.")
	}
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) {
		return forward.Dial(ctx, dial, "database"+wire.OwnDomain+":5432")
	}
	// verify-ca checks no name, so any public authority's certificate would pass it.
	if mode := sslMode(setup); mode == "verify-ca" || mode == "verify-full" {
		config.TLSConfig.RootCAs = roots(setup.CA, mode == "verify-full")
	}
	return config, nil
}

func sslMode(setup wire.StoreSetup) string {
	address, _ := url.Parse(setup.URL) // the settings' reader wrote it
	return address.Query().Get("sslmode")
}

// roots has ca_file's certificates, and Mozilla's in place of the system's, which the sandbox lacks.
func roots(own []byte, public bool) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(own)
	if !public {
		return pool
	}
	for root := range bundle.Roots() {
		if certificate, err := x509.ParseCertificate(root.Certificate); err == nil {
			pool.AddCertWithConstraint(certificate, root.Constraint)
		}
	}
	return pool
}

func describe(setup wire.StoreSetup, config *pgx.ConnConfig) relayed.StoreStatus {
	address, _ := netip.ParseAddr(config.Host)
	local := address.IsLoopback() || strings.EqualFold(config.Host, "localhost")
	return relayed.StoreStatus{
		Engine: "PostgreSQL", Place: strings.TrimSuffix(setup.Address+"/"+config.Database, "/"),
		Password: config.Password != "", Unverified: !local && !strings.HasPrefix(sslMode(setup), "verify-"),
	}
}
