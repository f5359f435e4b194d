package a2a

import (
	"fmt"

	"crosswire/internal/jsondoc"
	"crosswire/internal/trust/card"
)

// KeysPath is where a gateway serves the public keys of its cards.
const KeysPath = "/.well-known/jwks.json"

// believe returns the card that the gateway may act on. If the agent has card keys and
// the card fails them, it returns the reason instead. The returned card has no
// signatures: ECDSA's differ on each request, and would look like a change to the pin.
func (r *Relay) believe(served jsondoc.Value) (believed jsondoc.Value, unsigned string) {
	if len(r.peer.CardKeys) == 0 {
		return jsondoc.MustParse(mustEdit(served, removals(served, []string{"signatures"})).Raw()), ""
	}
	if !served.Exists() {
		return believed, fmt.Sprintf("agent %q has card_keys, but serves no card", r.peer.Name)
	}
	verified, err := card.Verify(served, r.peer.CardKeys)
	if err != nil {
		return believed, fmt.Sprintf("agent %q has card_keys, and its card %v", r.peer.Name, err)
	}
	return verified.Card, ""
}

// offerCard returns the card that a caller gets, rewritten and signed. It lists
// gRPC if the agent does, or if withGRPC is set.
func (r *Relay) offerCard(believed jsondoc.Value, origin, version string, withGRPC bool) (jsondoc.Value, error) {
	grpc := mirroredGRPC(believed, origin)
	if withGRPC {
		grpc = grpcAddress(origin)
	}
	offered := r.rewriteCard(believed, origin, version, grpc)
	if r.opts.Signers == nil {
		return offered, nil
	}
	signers := r.opts.Signers(origin)
	if len(signers) == 0 {
		return offered, nil
	}
	signed, err := card.Sign(offered, signers, origin+KeysPath)
	if err != nil {
		return signed, r.blame("sent a card that cannot be signed: %v", err)
	}
	return signed, nil
}

// errorAlone drops what stands beside an error, which a caller could take for a
// card that nobody has checked.
func errorAlone(body jsondoc.Value) jsondoc.Value {
	var edits []jsondoc.Edit
	for key, member := range body.Members() {
		if !key.Is("error") && !key.Is("jsonrpc") && !key.Is("id") {
			edits = append(edits, jsondoc.Remove(member))
		}
	}
	return mustEdit(body, edits)
}
