package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrForbiddenAddress is the error for a host that a Guard keeps out of reach.
// It does not name the address, which would let a stranger map the network.
var ErrForbiddenAddress = errors.New("its address is private, loopback, link-local or otherwise special; " +
	"to permit it, list it under allow_addresses in the config")

// A Guard says which addresses may be reached on a stranger's word: the public
// ones, and those in Allow.
type Guard struct {
	// Allow lists host names, addresses, either with a port, and CIDR ranges.
	Allow []string
	// Resolver and Dial default to the system's. Dial is only given addresses
	// that were checked, never a name.
	Resolver Resolver
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Resolver finds a host's addresses. A *net.Resolver is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// NewGuardedClient returns the HTTP client for URLs that a peer or a caller
// supplied. Every connection is checked as it is dialled, so neither a redirect
// nor a changed DNS answer gets around the guard. It uses no proxy.
func NewGuardedClient(o Guard) (*http.Client, error) {
	g := &guarded{resolver: o.Resolver, dial: o.Dial}
	if g.resolver == nil {
		g.resolver = net.DefaultResolver
	}
	if g.dial == nil {
		g.dial = (&net.Dialer{Timeout: 10 * time.Second}).DialContext
	}
	for _, entry := range o.Allow {
		a, ok := parseAllowance(entry)
		if !ok {
			return nil, fmt.Errorf("allow_addresses: %q is not a host, a host:port or a CIDR range", entry)
		}
		g.allow = append(g.allow, a)
	}
	g.Transport = &http.Transport{
		DialContext:         g.dialChecked,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConns:        256,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     90 * time.Second,
	}
	return &http.Client{Transport: g, CheckRedirect: keepMethodAndTLS}, nil
}

// CheckURL returns ErrForbiddenAddress if client is guarded and would now refuse
// to connect to u. It only gives early notice: a name that does not resolve yet
// passes, and the check that counts is made when dialling.
func CheckURL(ctx context.Context, client *http.Client, u *url.URL) error {
	g, ok := client.Transport.(*guarded)
	if !ok {
		return nil
	}
	if _, err := g.permitted(ctx, u.Hostname(), Port(u)); errors.Is(err, ErrForbiddenAddress) {
		return err
	}
	return nil
}

// Port returns u's port, or its scheme's default.
func Port(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "https":
		return "443"
	}
	return "80"
}

func keepMethodAndTLS(next *http.Request, via []*http.Request) error {
	if first := via[0]; len(via) > 5 || next.Method != first.Method || first.URL.Scheme == "https" && next.URL.Scheme != "https" {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Referer") // the first URL may hold a key
	return nil
}

type guarded struct {
	*http.Transport
	allow    []allowance
	resolver Resolver
	dial     func(ctx context.Context, network, address string) (net.Conn, error)
}

func (g *guarded) dialChecked(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := g.permitted(ctx, host, port)
	for _, addr := range addrs {
		var conn net.Conn
		if conn, err = g.dial(ctx, network, net.JoinHostPort(addr.String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

// permitted returns those of host's addresses that may be dialled, or an error.
func (g *guarded) permitted(ctx context.Context, host, port string) ([]netip.Addr, error) {
	literal, err := netip.ParseAddr(host)
	addrs := []netip.Addr{literal}
	if err != nil {
		if addrs, err = g.resolver.LookupNetIP(ctx, "ip", host); err != nil {
			return nil, err
		}
	}
	var permitted []netip.Addr
	for _, addr := range addrs {
		addr = addr.Unmap()
		if isPublic(addr) || slices.ContainsFunc(g.allow, func(a allowance) bool { return a.covers(host, addr, port) }) {
			permitted = append(permitted, addr)
		}
	}
	if len(permitted) == 0 {
		return nil, ErrForbiddenAddress
	}
	return permitted, nil
}

// An allowance is one entry of Guard.Allow: a name or a range, on one port or any.
type allowance struct {
	name   string
	prefix netip.Prefix
	port   string
}

func parseAllowance(entry string) (allowance, bool) {
	entry = strings.TrimSpace(entry)
	if prefix, err := netip.ParsePrefix(entry); err == nil {
		return allowance{prefix: prefix}, true
	}
	host, port, err := net.SplitHostPort(entry)
	if err != nil {
		host = strings.Trim(entry, "[]")
	} else if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return allowance{}, false
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		addr = addr.Unmap()
		return allowance{prefix: netip.PrefixFrom(addr, addr.BitLen()), port: port}, true
	}
	return allowance{name: strings.TrimSuffix(host, "."), port: port}, host != "" && !strings.ContainsAny(host, "/:*@ ")
}

func (a allowance) covers(host string, addr netip.Addr, port string) bool {
	named := a.name != "" && strings.EqualFold(a.name, strings.TrimSuffix(host, "."))
	return (named || a.prefix.Contains(addr.WithZone(""))) && (a.port == "" || a.port == port)
}
