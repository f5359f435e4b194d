package a2a

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
)

// These members of a card say where the agent is, how to log in to it and who vouches
// for it. None of that is true of the gateway. They are spelt as fold returns them.
var (
	securityKeys = []string{"security", "securityrequirements", "securityschemes"}
	replacedKeys = append([]string{
		"url", "preferredtransport", "additionalinterfaces", "supportedinterfaces", "protocolversion",
		"supportsauthenticatedextendedcard", "signatures",
	}, securityKeys...)
)

// rewriteCard returns the card that a caller gets: every interface in it is the
// gateway's. A caller that names version 1.0 gets only that version's members.
// Any other may speak either, and gets those of both. Grpc is the gRPC address to
// list, if any.
func (r *Relay) rewriteCard(card jsondoc.Value, origin, version, grpc string) jsondoc.Value {
	extended := card.Get("supportsAuthenticatedExtendedCard").Kind() == jsondoc.True ||
		card.Get("capabilities", "extendedAgentCard").Kind() == jsondoc.True
	t := &converter{edits: removals(card, replacedKeys)}
	for skill := range card.Get("skills").Elems() {
		t.edits = append(t.edits, removals(skill, securityKeys)...)
	}
	t.fill(card, "capabilities", "{}")
	card = mustEdit(card, t.edits)

	t = new(converter)
	route := origin + "/a2a/" + url.PathEscape(r.peer.Name)
	interfaces := [][]byte{interfaceAt(route, rpc10).bytes(), interfaceAt(route, rest10).bytes()}
	if grpc != "" {
		interfaces = append(interfaces, interfaceAt(grpc, grpc10).str("tenant", r.peer.Name).bytes())
	}
	t.set(card, "supportedInterfaces", array(append(interfaces, interfaceAt(route, rpc03).bytes())))
	if extended {
		t.set(card.Get("capabilities"), "extendedAgentCard", []byte("true"))
	}
	if version == v10 {
		t.remove(card.Get("capabilities", "stateTransitionHistory"))
	} else {
		t.addOldMembers(card, route, extended)
	}
	t.addLogins(card, r.opts.Logins, version != v10)
	return mustEdit(card, t.edits)
}

// addOldMembers adds what 0.3 requires, and protobuf leaves out when it is empty.
func (t *converter) addOldMembers(card jsondoc.Value, route string, extended bool) {
	t.set(card, "url", jsondoc.Quote(route))
	t.set(card, "preferredTransport", jsondoc.Quote(bindJSONRPC))
	t.set(card, "protocolVersion", jsondoc.Quote("0.3.0"))
	if extended {
		t.set(card, "supportsAuthenticatedExtendedCard", []byte("true"))
	}
	t.fill(card, "description", `""`)
	t.fill(card, "version", `""`)
	for _, list := range []string{"defaultInputModes", "defaultOutputModes", "skills"} {
		t.fill(card, list, "[]")
	}
	for skill := range card.Get("skills").Elems() {
		t.fill(skill, "description", `""`)
		t.fill(skill, "tags", "[]")
	}
}

func interfaceAt(address string, d dialect) object {
	return object{}.str("url", address).str("protocolBinding", d.binding).str("protocolVersion", d.version)
}

// grpcAddress returns "host:port": the SDKs hand the address to gRPC unparsed.
func grpcAddress(origin string) string {
	u, err := url.Parse(origin)
	if err != nil {
		return origin
	}
	return net.JoinHostPort(u.Hostname(), transport.Port(u))
}

// mirroredGRPC returns the gateway's gRPC address in the form in which the agent
// gives its own, or "" if it gives none. No form suits every client: the SDKs
// cannot dial a URL, and Google's ADK rejects a whole card for anything else.
func mirroredGRPC(card jsondoc.Value, origin string) string {
	for offered := range cmp.Or(card.Get("supportedInterfaces"), card.Get("supported_interfaces")).Elems() {
		switch {
		case !strings.EqualFold(cmp.Or(offered.Get("protocolBinding"), offered.Get("protocol_binding")).Str(), bindGRPC):
		case strings.Contains(offered.Get("url").Str(), "://"):
			return origin
		default:
			return grpcAddress(origin)
		}
	}
	return ""
}

func removals(object jsondoc.Value, folded []string) []jsondoc.Edit {
	var edits []jsondoc.Edit
	for key, member := range object.Members() {
		if slices.Contains(folded, fold(key.Str())) {
			edits = append(edits, jsondoc.Remove(member))
		}
	}
	return edits
}
