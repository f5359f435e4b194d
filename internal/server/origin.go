package server

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// admit keeps web pages from using a gateway that their visitor can reach. It
// reports whether the request may go on, and has answered it otherwise.
func (s *setup) admit(w http.ResponseWriter, r *http.Request) bool {
	// With no callers configured, requests need no token. So the Host header is
	// checked, to stop a web page whose own name resolves to 127.0.0.1 (DNS
	// rebinding).
	if len(s.config.Callers) == 0 && !IsLoopback(r.Host) && !strings.HasSuffix(s.config.PublicURL, "://"+strings.ToLower(r.Host)) {
		refuse(w, nil, http.StatusForbidden, "the Host header does not name this gateway; use a loopback name, or set public_url")
		return false
	}
	origin := r.Header.Get("Origin")
	if origin == "" || origin == s.origin(r) {
		return true
	}
	if !slices.Contains(s.config.AllowOrigins, origin) {
		refuse(w, nil, http.StatusForbidden, "requests from this Origin are not accepted; list it under allow_origins")
		return false
	}
	header := w.Header()
	header.Set("Vary", "Origin")
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate, Retry-After, A2A-Extensions")
	if r.Method != http.MethodOptions {
		return true
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusNoContent)
	return false
}

// origin returns the gateway's address as the request's sender knows it.
func (s *setup) origin(r *http.Request) string {
	switch {
	case s.config.PublicURL != "":
		return s.config.PublicURL
	case r.TLS != nil:
		return "https://" + r.Host
	default:
		return "http://" + r.Host
	}
}

// IsLoopback reports whether a Host header names this machine.
func IsLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
