// Package queue is the PostgreSQL database in which campaigns and workers meet. River queues the
// rounds, retries them, and rescues those of a dead worker. Nothing here lasts: a campaign's memory
// stays in its own database.
package queue

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"harrow/internal/base/hint"
	"harrow/internal/fuzz/parcel"
)

// Queue is an open database. It is safe for concurrent use.
type Queue struct {
	Address string // for messages: it has no password
	Content parcel.Content

	pool     *pgxpool.Pool
	platform Platform
}

// ErrURL means that a URL cannot be read. It does not quote it, since nobody can tell which part is the password.
var ErrURL = errors.New("the queue's URL cannot be read")

// quiet is River's log. Campaigns and workers each say once what it would say of every query.
var quiet = slog.New(slog.DiscardHandler)

// Open connects, and makes the tables if they are missing.
func Open(ctx context.Context, url string, platform Platform) (*Queue, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil || !wellFormed(url) {
		return nil, hint.Wrap(ErrURL, "write postgres://USER:PASSWORD@HOST/DATABASE, with special characters as %%XX; any file that it names must exist")
	}
	c := config.ConnConfig
	if config.MaxConns = 2; c.ConnectTimeout == 0 { // River listens on one more
		c.ConnectTimeout = briefly
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	q := &Queue{Address: net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))) + "/" + c.Database, Content: content{pool}, pool: pool, platform: platform}
	if err := q.migrate(ctx); err != nil {
		pool.Close()
		return nil, hint.Wrap(fmt.Errorf("the queue at %s cannot be used: %w", q.Address, err),
			"PostgreSQL must run there, and the URL's user must own the database; see docs/fleet.md")
	}
	return q, nil
}

// wellFormed is false where a bare /, ?, # or @ would have a part of the password taken for a name, and so printed.
func wellFormed(url string) bool {
	scheme, rest, _ := strings.Cut(url, "://")
	at := strings.LastIndex(rest, "@")
	return (scheme == "postgres" || scheme == "postgresql") && !strings.ContainsAny(rest[:max(0, at)], "/?#@")
}

// Close disconnects.
func (q *Queue) Close() { q.pool.Close() }

func (q *Queue) migrate(ctx context.Context) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(q.pool), &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, statement("lock_schema")); err != nil { // a whole fleet may start at once
			return err
		}
		if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, statement("schema"))
		return err
	})
}

//go:embed sql
var statements embed.FS

func statement(name string) string {
	text, err := statements.ReadFile("sql/" + name + ".sql")
	if err != nil {
		panic(err) // the names are constants
	}
	return string(text)
}

// briefly is the time for a query that moves no content.
const briefly = 10 * time.Second

// persist tries until the database has answered, so that its restart is only a pause. try must be safe to repeat.
func persist(ctx context.Context, try func() error) error {
	for {
		if err := try(); !away(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

// away reports whether an error means that the database could not be asked, rather than that it refused.
func away(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok { // the classes for connections, deadlocks and shutdowns
		return strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "40") || strings.HasPrefix(refusal.Code, "57")
	}
	return err != nil && !errors.Is(err, pgx.ErrNoRows)
}

// every calls do at each interval, until stop is called.
func every(ctx context.Context, interval time.Duration, do func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(interval):
			}
			limited, cancel := context.WithTimeout(ctx, briefly)
			do(limited)
			cancel()
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}
