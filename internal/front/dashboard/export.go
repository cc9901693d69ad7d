package dashboard

import (
	"bytes"
	"context"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/state/workspace"
)

// Copy hands put a project's pages and downloads, starting at index.html. They need no server.
func Copy(ctx context.Context, ws *workspace.Workspace, put func(name string, content []byte) error) error {
	s := newSite(workspace.Home(filepath.Dir(ws.Dir)))
	s.static = true
	c := crawler{site: s.routes(), base: &url.URL{Path: "/projects/" + ws.ID + "/"}, names: map[string]bool{}, paths: machinePaths(ws), put: put}
	c.follow(overviewTab.Link)
	for ; len(c.queue) > 0; c.queue = c.queue[1:] {
		if err := c.copy(ctx, c.queue[0]); err != nil {
			return err
		}
	}
	return nil
}

// Copied reports whether a page is from a static copy, of any release, and returns the files that it links to.
func Copied(page []byte) (links []string, ok bool) {
	if !bytes.Contains(page, []byte("<footer><span>A static copy. It does not update.</span>")) {
		return nil, false
	}
	for _, parts := range linkAttribute.FindAllSubmatch(page, -1) {
		if address, err := url.Parse(html.UnescapeString(string(parts[2]))); err == nil && !address.IsAbs() {
			links = append(links, address.Path)
		}
	}
	return links, true
}

// crawler copies whatever the pages link to, so the copy cannot fall behind the live site.
type crawler struct {
	site  http.Handler
	base  *url.URL
	names map[string]bool // of the files that are written or queued
	queue []*url.URL
	paths aliases
	put   func(name string, content []byte) error
}

// linkAttribute matches only real attributes: in text, the pages escape every quote.
var linkAttribute = regexp.MustCompile(` (href|src)="([^"#][^"]*)"`)

func (c *crawler) copy(ctx context.Context, address *url.URL) error {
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
	if slices.Contains([]string{".html", ".md", ".log"}, path.Ext(name)) { // the others must stay exact, to be run or applied
		body = c.paths.replace(body)
	}
	return c.put(name, body)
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
