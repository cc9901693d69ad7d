package dashboard

import (
	"context"
	"crypto/subtle"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// tokenParameter carries the token in a link.
const tokenParameter = "token"

var errNoToken = problem{
	"this dashboard needs its token",
	"open the link that Harrow printed, or send `Authorization: Bearer TOKEN`; each start of Harrow makes a new token",
	http.StatusUnauthorized,
}

// door lets in the user's own programs on this machine, and whoever has the token.
type door struct {
	user   int
	token  string
	cookie string // its name; a browser shares cookies among the ports of a host
}

type ownPeerKey struct{}

// meet arranges that a connection's peer is looked up once, when that is first needed.
func (d door) meet(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, ownPeerKey{}, sync.OnceValue(func() bool { return peerIs(d.user, conn) }))
}

func (d door) fits(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(d.token)) == 1
}

func (d door) shown(r *http.Request) bool {
	bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return d.fits(bearer) || slices.ContainsFunc(r.CookiesNamed(d.cookie), func(c *http.Cookie) bool { return d.fits(c.Value) })
}

func (d door) guard(s *site) http.Handler {
	routes := s.routes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		own, query := r.Context().Value(ownPeerKey{}).(func() bool), r.URL.Query()
		switch {
		case strings.HasPrefix(r.URL.Path, "/assets/"), d.shown(r), own():
		case d.fits(query.Get(tokenParameter)): // the user's own browser gets no cookie, which it would also send to other ports
			http.SetCookie(w, &http.Cookie{Name: d.cookie, Value: d.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			if strings.HasPrefix(r.URL.Path, "/api/") {
				refuse(w, errNoToken)
			} else {
				s.fail(w, errNoToken)
			}
			return
		}
		if query.Has(tokenParameter) { // it must not stay in the address bar, or get into the page's links
			query.Del(tokenParameter)
			r = r.Clone(r.Context())
			r.URL.RawQuery = query.Encode()
			if strings.Contains(r.Header.Get("Accept"), "text/html") {
				http.Redirect(w, r, "/"+strings.TrimLeft(r.URL.RequestURI(), "/"), http.StatusSeeOther)
				return
			}
		}
		routes.ServeHTTP(w, r)
	})
}
