package guard

import (
	"crosswire/internal/detect/address"
	"crosswire/internal/detect/fold"
	"crosswire/internal/detect/track"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// A sighting is where a flow has met one recipient or host.
type sighting struct {
	source    int // the first untrusted message that held it
	untrusted bool
	trusted   bool
	// written is set once the caller has stored a suspect address somewhere.
	// Reading it back from there must not make it look trusted.
	written bool
}

func (s sighting) suspect() bool { return s.untrusted && !s.trusted }

func (s sighting) after(tag section, source int) sighting {
	switch tag {
	case untrustedAddresses:
		if !s.untrusted {
			s.untrusted, s.source = true, source
		}
	case trustedAddresses:
		s.trusted = s.trusted || !s.written
	default: // the caller sent it
		s.written = s.written || tag == writtenAddresses && s.suspect()
		s.trusted = !s.suspect()
	}
	return s
}

// eachAddress visits the addresses in a text that stands at leaf.
func eachAddress(leaf jsondoc.Value, text []byte, visit func(address.Address)) {
	address.Find(text, visit)
	if leaf.Parent().Kind() == jsondoc.Array {
		leaf = leaf.Parent()
	}
	if key := leaf.Key(); key.Exists() {
		if a, ok := address.Recipient(key.Str(), text); ok {
			visit(a)
		}
	}
}

// addressesIn returns the list of marks of the addresses in c. With decode it
// also finds those that an encoding or lookalike letters hide.
func (in *Inspection) addressesIn(c message.Content, decode bool) []byte {
	found := markSet{guard: in.guard, purpose: "address"}
	add := func(a address.Address) { found.add(a.Key) }
	if decode {
		track.Skim(c, in.policy.config.Limits.EncodingDepth, func(leaf jsondoc.Value, _, encoding string, text []byte) {
			if encoding != track.Excerpt {
				eachAddress(leaf, text, add)
			}
			if encoding == "" {
				return
			}
			if plain := fold.Letters(text); plain != nil { // as a model reads lookalikes
				eachAddress(leaf, plain, add)
			}
		})
		return found.list()
	}
	for leaf := range c.Body.Leaves() {
		if leaf.Kind() == jsondoc.String && (c.Framing == nil || !c.Framing(leaf)) {
			eachAddress(leaf, leaf.Text(), add)
		}
	}
	return found.list()
}

// A recipientSearch gathers the destinations that only a stranger has named.
type recipientSearch struct {
	in    *Inspection
	seen  map[string]bool
	found []finding
}

// searchRecipients returns nil if the message's destinations do not matter.
func (in *Inspection) searchRecipients() *recipientSearch {
	acts := in.m.Kind == message.Call && (in.mutates() || in.leavesInside())
	if !acts || !in.flow.labels().Has(message.Private|message.Untrusted) {
		return nil
	}
	return &recipientSearch{in: in, seen: map[string]bool{}}
}

func (r *recipientSearch) visit(leaf jsondoc.Value, encoding string, text []byte) {
	eachAddress(leaf, text, func(a address.Address) {
		if r.seen[a.Key] {
			return
		}
		r.seen[a.Key] = true
		if s := r.in.flow.addresses[r.in.guard.mark("address", a.Key)]; s.suspect() {
			source := r.in.flow.sources[s.source]
			r.found = append(r.found, finding{Finding: message.Finding{Kind: message.UntrustedRecipient, Type: a.Type, Encoding: encoding, Source: &source}, leaf: leaf})
		}
	})
}
