// Package postgres gives a test a PostgreSQL server of its own, on loopback.
package postgres

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"harrow/internal/testbed"
)

// Password is that of every server, for tests to look for where it must not be.
const Password = "tr0ub4dor-and-3"

// Server is one that runs until its test ends.
type Server struct {
	URL string

	t         testing.TB
	bin, dir  string
	port      int
	settings  []string
	process   *os.Process
	exited    chan struct{}
	otherUser *syscall.Credential // PostgreSQL refuses to be root
}

// Start makes a server. Each setting is NAME=VALUE.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := &Server{t: t, bin: binaries(t), settings: settings}
	var err error
	s.dir, err = os.MkdirTemp("", "harrow-postgres-") // no other user can enter the test's own
	s.must(err)
	t.Cleanup(func() {
		s.Crash()
		s.must(os.RemoveAll(s.dir))
	})
	s.must(os.WriteFile(filepath.Join(s.dir, "password"), []byte(Password), 0o644))
	if os.Geteuid() == 0 {
		const nobody = 65534
		s.otherUser = &syscall.Credential{Uid: nobody, Gid: nobody}
		s.must(os.Chown(s.dir, nobody, nobody))
	}
	if output, err := s.command("initdb", "-D", "data", "-U", "harrow", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale", "-E", "UTF8").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.port = free.Addr().(*net.TCPAddr).Port
	s.must(free.Close())
	s.URL = fmt.Sprintf("postgres://harrow:%s@127.0.0.1:%d/postgres?sslmode=disable", Password, s.port)
	s.Resume()
	return s
}

// binaries looks on the PATH, and then where Debian keeps them.
func binaries(t testing.TB) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is well formed
	if own, err := exec.LookPath("initdb"); err == nil {
		found = append(found, own)
	}
	if len(found) == 0 {
		t.Fatal("PostgreSQL's initdb is not installed; scripts/test installs it")
	}
	initdb, err := filepath.EvalSymlinks(found[len(found)-1])
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(initdb)
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.dir, []string{"LC_ALL=C"}, &syscall.SysProcAttr{Credential: s.otherUser}
	return cmd
}

// Resume starts the server after a Crash, and waits until it answers.
func (s *Server) Resume() {
	s.t.Helper()
	args := []string{"-D", "data", "-p", fmt.Sprint(s.port), "-h", "127.0.0.1", "-k", "", "-c", "fsync=off"}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	s.must(err)
	cmd, started, exited := s.command("postgres", args...), make(chan error), make(chan struct{})
	cmd.Stderr, cmd.SysProcAttr.Pdeathsig = log, syscall.SIGQUIT
	go func() {
		defer close(exited)
		runtime.LockOSThread() // the parent-death signal follows the thread
		started <- cmd.Start()
		_ = cmd.Wait() // it only ever ends by a signal
	}()
	s.must(<-started)
	s.must(log.Close())
	s.process, s.exited = cmd.Process, exited
	testbed.Eventually(s.t, "PostgreSQL answers", func() bool {
		select {
		case <-exited:
			text, _ := os.ReadFile(log.Name())
			s.t.Fatalf("PostgreSQL has ended:\n%s", text)
		default:
		}
		conn, err := pgx.Connect(context.Background(), s.URL)
		return err == nil && conn.Close(context.Background()) == nil
	})
}

// Crash ends the server without a checkpoint or a word to its clients' transactions.
func (s *Server) Crash() {
	if s.process != nil {
		_ = s.process.Signal(syscall.SIGQUIT) // it may have ended
		<-s.exited
	}
}

func (s *Server) with(use func(*pgx.Conn) error) {
	s.t.Helper()
	conn, err := pgx.Connect(s.t.Context(), s.URL)
	s.must(err)
	s.must(use(conn))
	s.must(conn.Close(s.t.Context()))
}

// Exec runs statements.
func (s *Server) Exec(statements string) {
	s.t.Helper()
	s.with(func(conn *pgx.Conn) error {
		_, err := conn.Exec(s.t.Context(), statements)
		return err
	})
}

// Number runs a query whose answer is one.
func (s *Server) Number(query string) (n int64) {
	s.t.Helper()
	s.with(func(conn *pgx.Conn) error { return conn.QueryRow(s.t.Context(), query).Scan(&n) })
	return n
}

// Leftovers counts all that campaigns have in the queue.
func (s *Server) Leftovers() int64 {
	s.t.Helper()
	return s.Number(`SELECT (SELECT count(*) FROM harrow_content) + (SELECT count(*) FROM harrow_rounds)
		+ (SELECT count(*) FROM harrow_campaigns) + (SELECT count(*) FROM river_job)`)
}
