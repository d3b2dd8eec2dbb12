package askpass

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
)

// The two names in a server's folder: a link to this program, and the socket.
const (
	helperName = "bulkhead-askpass"
	socketName = "socket"
)

// Server takes the questions of every ssh that has its Env.
type Server struct {
	dir       string
	listener  net.Listener
	questions chan *Question
	life      context.Context
	end       context.CancelFunc
}

// UsersOwn reports whether ssh, run by hand, would use the user's own SSH_ASKPASS.
func UsersOwn(getenv func(string) string, hasTerminal bool) bool {
	require, desktop := getenv("SSH_ASKPASS_REQUIRE"), getenv("DISPLAY")+getenv("WAYLAND_DISPLAY") != ""
	return getenv("SSH_ASKPASS") != "" && require != "never" && (require == "force" || desktop && (require == "prefer" || !hasTerminal))
}

// Force has ssh use SSH_ASKPASS, whatever else holds.
const Force = "SSH_ASKPASS_REQUIRE=force"

// Listen makes a private folder, in the first place that can hold a socket. The temp folder comes after
// Bulkhead's state, since ssh runs the link that is put there, and a sandbox may have been granted it.
func Listen(state string) (*Server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("cannot take ssh's questions, since this program's own path is unknown: %w", err)
	}
	s := &Server{questions: make(chan *Question)}
	s.life, s.end = context.WithCancel(context.Background())
	_ = os.MkdirAll(state, 0o700) // another place may do
	for _, parent := range []string{os.Getenv("XDG_RUNTIME_DIR"), state, os.TempDir(), "/tmp"} {
		if !filepath.IsAbs(parent) {
			continue
		}
		if err = s.listenIn(parent, self); err == nil {
			go s.accept()
			return s, nil
		}
	}
	return nil, fmt.Errorf("cannot make a socket for ssh's questions: %w\nSet TMPDIR to a folder with a short path that you can write.", err)
}

func (s *Server) listenIn(parent, self string) (err error) {
	if s.dir, err = os.MkdirTemp(parent, "bulkhead-ssh-"); err != nil {
		return err
	}
	if err = os.Symlink(self, filepath.Join(s.dir, helperName)); err == nil {
		s.listener, err = net.Listen("unix", filepath.Join(s.dir, socketName))
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(s.dir))
	}
	return nil
}

// Env is what ssh's environment needs.
func (s *Server) Env() []string {
	return []string{"SSH_ASKPASS=" + filepath.Join(s.dir, helperName), Force}
}

// Questions delivers each question once.
func (s *Server) Questions() <-chan *Question { return s.questions }

// Close cancels the logins that wait, and removes the folder. It may be called more than once.
func (s *Server) Close() {
	s.end()
	_ = s.listener.Close()
	_ = os.RemoveAll(s.dir) // it holds no secret
}

func (s *Server) accept() {
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			return
		}
		go s.serve(conn)
	}
}

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	open, withdraw := context.WithCancel(s.life)
	defer withdraw()
	q := &Question{Open: open, replies: make(chan reply, 1)}
	if json.NewDecoder(io.LimitReader(conn, 8*maxPrompt)).Decode(&q.Prompt) != nil {
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, conn) // until the helper is gone
		withdraw()
	}()
	for deliver := s.questions; ; {
		select {
		case deliver <- q:
			deliver = nil
		case r := <-q.replies:
			_ = json.NewEncoder(conn).Encode(r) // it may have gone just now
			return
		case <-open.Done():
			return
		}
	}
}
