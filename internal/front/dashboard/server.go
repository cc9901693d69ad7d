// Package dashboard owns the web pages: it renders them from the stored projects, tells open
// pages when something changed, and writes a static copy. It changes nothing that is stored.
package dashboard

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"syscall"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/state/workspace"
)

// Where the dashboard listens unless it is told otherwise.
const (
	DefaultHost = "127.0.0.1"
	DefaultPort = 8765
)

// portsToTry is how far past a busy port the search for a free one goes.
const portsToTry = 100

// Server is a dashboard that is being served.
type Server struct {
	// Port is the one in use, which is not the one asked for if that was busy.
	Port int
	// Exposed says that other machines may be able to connect.
	Exposed bool
	// Token lets in other machines, and other users of this one.
	Token string

	origin string
	site   *site
	http   *http.Server
	ended  chan error
}

// Start serves the projects of home on the port, or on the next free one. Port 0 takes any.
func Start(home workspace.Home, host string, port int) (*Server, error) {
	return start(home, host, port, os.Geteuid())
}

// start takes the user who needs no token.
func start(home workspace.Home, host string, port, user int) (*Server, error) {
	host = cmp.Or(host, DefaultHost)
	listener, err := listen(host, port)
	if err != nil {
		return nil, err
	}
	address := listener.Addr().(*net.TCPAddr)
	s := &Server{Port: address.Port, Exposed: !address.IP.IsLoopback(), Token: rand.Text(), site: newSite(home), ended: make(chan error, 1)}
	allowed := hosts{names: []string{"localhost", host}, anyAddress: s.Exposed}
	if name, err := os.Hostname(); err == nil && s.Exposed {
		allowed.names = append(allowed.names, name)
	}
	if address.IP.IsUnspecified() {
		host = "localhost"
	}
	s.origin = "http://" + net.JoinHostPort(host, strconv.Itoa(s.Port))
	if name := codespaceHost(s.Port); name != "" {
		allowed.names = append(allowed.names, name)
		s.origin = "https://" + name
	}
	entry := door{user, s.Token, fmt.Sprint("harrow-", s.Port)}
	s.http = &http.Server{Handler: allowed.guard(entry.guard(s.site)), ConnContext: entry.meet, ReadHeaderTimeout: 10 * time.Second}
	go func() { s.ended <- s.http.Serve(listener) }()
	return s, nil
}

func listen(host string, first int) (listener net.Listener, err error) {
	for port := first; ; port++ {
		listener, err = net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
		if err == nil {
			return listener, nil
		}
		if !errors.Is(err, syscall.EADDRINUSE) || port == first+portsToTry || port == 1<<16-1 {
			return nil, hint.Wrap(fmt.Errorf("the dashboard cannot start: %w", err), "choose another --port, or an address of this machine")
		}
	}
}

// codespaceHost returns the name under which GitHub Codespaces forwards a port, or "" elsewhere.
func codespaceHost(port int) string {
	name, domain := os.Getenv("CODESPACE_NAME"), os.Getenv("GITHUB_CODESPACES_PORT_FORWARDING_DOMAIN")
	if name == "" || domain == "" {
		return ""
	}
	return fmt.Sprintf("%s-%d.%s", name, port, domain)
}

// URL returns the address of the list of projects.
func (s *Server) URL() string { return s.origin + "/" }

// ProjectURL returns the address of a project's overview.
func (s *Server) ProjectURL(id string) string { return s.origin + projectPath(id) }

// WithToken turns one of those addresses into a link that works for anyone who can reach it.
func (s *Server) WithToken(address string) string {
	return address + "?" + tokenParameter + "=" + s.Token
}

// Close tells the open pages to fetch their last state, gives them a moment for it, and stops.
func (s *Server) Close() error {
	s.site.live.dismiss()
	if err := s.http.Close(); err != nil {
		return err
	}
	if err := <-s.ended; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
