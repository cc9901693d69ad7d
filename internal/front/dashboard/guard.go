package dashboard

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// contentPolicy allows the dashboard's own files and nothing inline. Every page repeats it, so
// that it also holds in a static copy.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// hosts are the values of the Host header that mean this server. Any other name may be a web
// site's, pointed at this machine so that its scripts can read the findings.
type hosts struct {
	names      []string
	anyAddress bool // besides the loopback ones; an address cannot be pointed elsewhere
}

func (h hosts) allow(header string) bool {
	host := (&url.URL{Host: header}).Hostname()
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || h.anyAddress
	}
	return slices.ContainsFunc(h.names, func(name string) bool { return strings.EqualFold(name, host) })
}

func (h hosts) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy+"; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if !h.allow(r.Host) {
			http.Error(w, "This dashboard does not answer to that host name. Use the address that Harrow printed.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
