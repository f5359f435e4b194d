package a2a

import (
	"net/url"
	"slices"

	"crosswire/internal/jsondoc"
)

// The members of a card that say where the agent is, how to log in to it and who
// vouches for it, as fold leaves them. None holds for the gateway.
var (
	securityKeys = []string{"security", "securityrequirements", "securityschemes"}
	replacedKeys = append([]string{
		"url", "preferredtransport", "additionalinterfaces", "supportedinterfaces", "protocolversion",
		"supportsauthenticatedextendedcard", "signatures",
	}, securityKeys...)
)

// rewriteCard returns the card that callers get. It has the members of both
// versions, and every interface in it is the gateway's.
func (r *Relay) rewriteCard(card jsondoc.Value, origin string) jsondoc.Value {
	extended := card.Get("supportsAuthenticatedExtendedCard").Kind() == jsondoc.True ||
		card.Get("capabilities", "extendedAgentCard").Kind() == jsondoc.True
	edits := removals(card, replacedKeys)
	for skill := range card.Get("skills").Elems() {
		edits = append(edits, removals(skill, securityKeys)...)
	}
	card = mustEdit(card, edits)

	route := origin + "/a2a/" + url.PathEscape(r.peer.Name)
	edits = []jsondoc.Edit{
		jsondoc.Set(card, "supportedInterfaces", array([][]byte{
			interfaceAt(route, rpc10).bytes(),
			interfaceAt(route, rpc03).bytes(),
		})),
		jsondoc.Set(card, "url", jsondoc.Quote(route)),
		jsondoc.Set(card, "preferredTransport", jsondoc.Quote(bindJSONRPC)),
		jsondoc.Set(card, "protocolVersion", jsondoc.Quote("0.3.0")),
	}
	if extended {
		edits = append(edits,
			jsondoc.Set(card, "supportsAuthenticatedExtendedCard", []byte("true")),
			jsondoc.Set(card.Get("capabilities"), "extendedAgentCard", []byte("true")))
	}
	if r.opts.Bearer {
		edits = append(edits,
			jsondoc.Set(card, "securitySchemes", []byte(`{"bearer":{"type":"http","scheme":"Bearer","httpAuthSecurityScheme":{"scheme":"Bearer"}}}`)),
			jsondoc.Set(card, "securityRequirements", []byte(`[{"schemes":{"bearer":{"list":[]}}}]`)),
			jsondoc.Set(card, "security", []byte(`[{"bearer":[]}]`)))
	}
	return mustEdit(card, edits)
}

func interfaceAt(address string, d dialect) object {
	return object{}.str("url", address).str("protocolBinding", d.binding).str("protocolVersion", d.version)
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

// mustEdit makes edits that cannot repeat a key: removals, replaced values, and
// one Set for each key.
func mustEdit(v jsondoc.Value, edits []jsondoc.Edit) jsondoc.Value {
	edited, err := v.With(edits...)
	if err != nil {
		panic(err)
	}
	return edited
}
