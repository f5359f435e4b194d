package config

import (
	"strings"

	"crosswire/internal/trust/did"
)

func parseDID(_ *reader, s string) (string, *Error) {
	s = strings.TrimSpace(s)
	if _, err := did.URL(s); err != nil {
		return "", mistake("is not usable: "+err.Error(), "copy the id of its DID document")
	}
	return s, nil
}

func parseDIDKey(r *reader, s string) (string, *Error) {
	id, key, _ := strings.Cut(strings.TrimSpace(s), "#")
	id, err := parseDID(r, id)
	if err == nil && key == "" {
		err = mistake("names no key", "copy the entry under authentication in its DID document, which ends as in #key-1")
	}
	return id + "#" + key, err
}

// checkProtocol refuses the keys of another protocol, which would protect nothing.
func (r *reader) checkProtocol(at, protocol string) {
	switch {
	case r.unusable[at+".protocol"]:
	case r.has(at+".card_keys") && protocol != "a2a":
		r.conflict(at+".card_keys", "has no effect on an agent that speaks "+protocol, "remove it")
	case r.has(at+".did") && protocol != "anp":
		r.conflict(at+".did", "has no effect on an agent that speaks "+protocol, "remove it, or add protocol: anp")
	case r.has(at+".did") && !r.given(at+".sign_requests"):
		r.conflict(at+".did", "needs sign_requests", "name the file of the DID's private key")
	}
}
