package store

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/crypto/x509roots/fallback/bundle"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// toModel is any first byte but wire.ToDatabase.
const toModel = 'm'

func channel(dial sdk.Dialer, kind byte) (net.Conn, error) {
	conn, err := dial()
	if err != nil {
		return nil, err
	}
	if _, err := conn.Write([]byte{kind}); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// toDatabase reads the supervisor's one line, which is empty if it has connected.
func toDatabase(ctx context.Context, dial sdk.Dialer) (net.Conn, error) {
	conn, err := channel(dial, wire.ToDatabase)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var line []byte
	for next := make([]byte, 1); err == nil; line = append(line, next[0]) {
		if _, err = io.ReadFull(conn, next); err == nil && next[0] == '\n' {
			if len(line) == 0 {
				return conn, nil
			}
			err = errors.New(string(line))
		}
	}
	conn.Close()
	return nil, err
}

// serverConfig has every connection go through the supervisor. TLS ends here, as PostgreSQL begins it mid-stream.
func serverConfig(setup wire.StoreSetup, dial sdk.Dialer) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(setup.URL)
	if err != nil { // which quotes the URL
		return nil, errors.New("store_url has an option that PostgreSQL's driver refuses\nchannel_binding is disable, prefer or require.")
	}
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) { return toDatabase(ctx, dial) }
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
