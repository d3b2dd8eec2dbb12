package keys

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/zalando/go-keyring"
)

const (
	ringService = "bulkhead"
	// ringPatience leaves time to type a password into the keyring's own dialog.
	ringPatience = 20 * time.Second
)

// ring lets only reading be interrupted, so that the list stays true to it.
type ring interface {
	set(account, secret string) error
	get(ctx context.Context, account string) (string, error)
	remove(account string) error
}

// systemRing is the Secret Service, the macOS Keychain or the Windows Credential Manager.
type systemRing struct{ patience time.Duration }

func (r systemRing) set(account, secret string) error {
	_, err := r.call(context.Background(), func() (string, error) { return "", keyring.Set(ringService, account, secret) })
	return err
}

func (r systemRing) get(ctx context.Context, account string) (string, error) {
	return r.call(ctx, func() (string, error) { return keyring.Get(ringService, account) })
}

func (r systemRing) remove(account string) error {
	_, err := r.call(context.Background(), func() (string, error) { return "", keyring.Delete(ringService, account) })
	if errors.Is(err, keyring.ErrNotFound) {
		return nil
	}
	return err
}

// call abandons a request that waits too long, since the library has no way to cancel one.
func (r systemRing) call(ctx context.Context, request func() (string, error)) (string, error) {
	if err := findBus(); err != nil {
		return "", err
	}
	var secret string
	done := make(chan error, 1)
	go func() {
		var err error
		secret, err = request()
		done <- err
	}()
	select {
	case err := <-done:
		return secret, err
	case <-ctx.Done():
		return "", ctx.Err()
	case <-time.After(r.patience):
		return "", fmt.Errorf("it gave no answer in %s, and may be locked", r.patience)
	}
}

// findBus leaves the library an address. With none, it would start a D-Bus daemon that outlives us.
func findBus() error {
	const variable = "DBUS_SESSION_BUS_ADDRESS"
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" || strings.HasPrefix(os.Getenv(variable), "unix:") {
		return nil
	}
	socket := filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), "bus")
	if info, err := os.Stat(socket); err != nil || !filepath.IsAbs(socket) || info.Mode().Type() != os.ModeSocket {
		return errors.New("this session has no D-Bus")
	}
	return os.Setenv(variable, "unix:path="+socket)
}
