package dashboard

import (
	"context"
	"errors"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/state/workspace"
)

// Export writes a project's pages and downloads into dir, starting at index.html. They need no server.
func Export(ctx context.Context, ws *workspace.Workspace, dir string) (err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	s := newSite(workspace.Home(filepath.Dir(ws.Dir)))
	s.static = true
	c := crawler{site: s.routes(), base: &url.URL{Path: "/projects/" + ws.ID + "/"}, names: map[string]bool{}}
	c.follow(overviewTab.Link)
	for ; len(c.queue) > 0; c.queue = c.queue[1:] {
		if err := c.copy(ctx, c.queue[0], root); err != nil {
			return err
		}
	}
	return nil
}

// crawler copies whatever the pages link to, so the copy cannot fall behind the live site.
type crawler struct {
	site  http.Handler
	base  *url.URL
	names map[string]bool // of the files that are written or queued
	queue []*url.URL
}

// linkAttribute matches only real attributes: in text, the pages escape every quote.
var linkAttribute = regexp.MustCompile(` (href|src)="([^"#][^"]*)"`)

func (c *crawler) copy(ctx context.Context, address *url.URL, root *os.Root) error {
	response := httptest.NewRecorder()
	c.site.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodGet, c.base.ResolveReference(address).RequestURI(), nil))
	if err := ctx.Err(); err != nil {
		return err
	}
	if response.Code != http.StatusOK {
		return fmt.Errorf("the page %s cannot be drawn; `harrow dashboard` shows why (status %d)", address, response.Code)
	}
	name, body := fileName(address), response.Body.Bytes()
	if strings.HasSuffix(name, ".html") {
		body = linkAttribute.ReplaceAllFunc(body, func(attribute []byte) []byte {
			parts := linkAttribute.FindSubmatch(attribute)
			return fmt.Appendf(nil, ` %s="%s"`, parts[1], html.EscapeString(c.follow(html.UnescapeString(string(parts[2])))))
		})
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return root.WriteFile(name, body, 0o644)
}

// follow queues what a link leads to, and returns the link to its copy.
func (c *crawler) follow(link string) string {
	address, err := url.Parse(link)
	if err != nil || address.IsAbs() {
		return link
	}
	name := fileName(address)
	if !c.names[name] {
		c.names[name] = true
		c.queue = append(c.queue, address)
	}
	return (&url.URL{Path: name, Fragment: address.Fragment}).String()
}

// fileName keeps the paths of assets and downloads, and turns finding?id=F1 into finding-F1.html.
func fileName(address *url.URL) string {
	switch {
	case address.Path == overviewTab.Link:
		return "index.html"
	case strings.Contains(address.Path, "/"):
		return strings.TrimPrefix(address.Path, "/")
	}
	name, query := address.Path, address.Query()
	for _, key := range slices.Sorted(maps.Keys(query)) {
		name += "-" + query.Get(key)
	}
	return name + ".html"
}
