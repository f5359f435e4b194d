package a2a

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

// An endpoint is one of an agent's interfaces.
type endpoint struct {
	dialect
	url         *url.URL
	tenant      string
	configured  bool // it is on the host that the config names
	credentials bool // it gets the configured headers
}

// endpointsOf lists the interfaces that the gateway can use, in the card's order.
// An agent whose card names none is taken to speak JSON-RPC at home.
func endpointsOf(card jsondoc.Value, home *url.URL) []*endpoint {
	var endpoints []*endpoint
	named := false
	add := func(address jsondoc.Value, binding, version, tenant string) {
		if address.Str() == "" {
			return
		}
		named = true
		d := dialect{versionOf(version), strings.ToUpper(cmp.Or(binding, bindJSONRPC))}
		listed := slices.ContainsFunc(endpoints, func(e *endpoint) bool { return e.dialect == d })
		if listed || !slices.Contains([]dialect{rpc10, rest10, grpc10, rpc03}, d) {
			return
		}
		if e := locate(address.Str(), d, home); e != nil {
			e.tenant = tenant
			endpoints = append(endpoints, e)
		}
	}
	for i := range cmp.Or(card.Get("supportedInterfaces"), card.Get("supported_interfaces")).Elems() {
		binding := cmp.Or(i.Get("protocolBinding"), i.Get("protocol_binding"))
		version := cmp.Or(i.Get("protocolVersion"), i.Get("protocol_version"))
		add(i.Get("url"), binding.Str(), cmp.Or(version.Str(), v10), i.Get("tenant").Str())
	}
	// Only cards of the older shape have these, whatever version they claim.
	add(card.Get("url"), card.Get("preferredTransport").Str(), v03, "")
	for i := range card.Get("additionalInterfaces").Elems() {
		add(i.Get("url"), i.Get("transport").Str(), v03, "")
	}
	if !named {
		for _, d := range []dialect{rpc10, rpc03} {
			endpoints = append(endpoints, &endpoint{dialect: d, url: home, configured: true, credentials: true})
		}
	}
	return endpoints
}

// locate returns the endpoint for an address in a card, or nil if it is not usable. An
// address on the agent's own machine is moved to the configured host, which is home.
func locate(address string, d dialect, home *url.URL) *endpoint {
	bare := d.binding == bindGRPC && !strings.Contains(address, "://")
	if bare {
		address = "//" + address
	}
	u, err := home.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil
	}
	local := isLocal(u.Hostname())
	if !local && !strings.EqualFold(u.Hostname(), home.Hostname()) {
		if bare && (u.Port() == "" || u.Port() == "443") {
			u.Scheme = "https"
		}
		return &endpoint{dialect: d, url: u}
	}
	// An agent behind a proxy or in a container often names the address that it
	// listens on, or does not know that TLS ends in front of it.
	behindProxy := local && !isLocal(home.Hostname()) || u.Port() == "" && home.Scheme == "https" && u.Scheme == "http"
	if behindProxy && d.binding != bindGRPC || transport.Port(u) == transport.Port(home) {
		u.Scheme, u.Host = home.Scheme, home.Host
	} else {
		u.Host = net.JoinHostPort(home.Hostname(), transport.Port(u))
	}
	return &endpoint{dialect: d, url: u, configured: true, credentials: u.Scheme == "https" || home.Scheme == "http"}
}

// isLocal reports whether a host means "this machine" to whoever says it.
func isLocal(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "" || strings.EqualFold(host, "localhost") || err == nil && (addr.IsLoopback() || addr.IsUnspecified())
}

// choose returns the interface that needs the least translation.
func (r *Relay) choose(l *listing, from dialect, op operation) (*endpoint, error) {
	order := []dialect{from, rpc10, rest10, grpc10, rpc03}
	switch op {
	case opExtendedCard:
		order = order[1:] // ask in the same dialect for every caller, or the card would seem to change
	case opUnknown:
		order = []dialect{from, rpc10, rpc03}
	default:
	}
	for _, d := range order {
		if i := slices.IndexFunc(l.endpoints, func(e *endpoint) bool { return e.dialect == d }); i >= 0 {
			return l.endpoints[i], nil
		}
	}
	if op == opUnknown {
		return nil, jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "A2A does not define this method, and agent %q has no JSON-RPC interface", r.peer.Name)
	}
	return nil, r.blame("offers no interface that the gateway speaks: 1.0 over JSON-RPC, REST or gRPC, or 0.3 over JSON-RPC")
}
