package check

import (
	"crosswire/internal/detect/address"
	"crosswire/internal/engine/flow"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// eachAddress visits the addresses in a text that stands at leaf.
func eachAddress(leaf jsondoc.Value, text []byte, visit func(address.Address)) {
	address.Find(text, visit)
	if leaf.Parent().Kind() == jsondoc.Array {
		leaf = leaf.Parent()
	}
	if key := leaf.Name(); len(key) > 0 {
		if a, ok := address.Recipient(string(key), text); ok {
			visit(a)
		}
	}
}

// mostRemembered bounds the addresses that are reported only where they first stand.
const mostRemembered = 10_000

// A recipientSearch gathers the destinations that only a stranger has named.
type recipientSearch struct {
	flow *flow.Flow
	seen map[string]bool
	*list
}

// searchRecipients returns nil if the message's destinations do not matter.
func (c *Case) searchRecipients() *recipientSearch {
	acts := c.Mutates || c.Kind == message.Call && c.GoesOutside()
	if !acts || !c.Flow.Labels().Has(message.Private|message.Untrusted) {
		return nil
	}
	return &recipientSearch{flow: c.Flow, seen: map[string]bool{}, list: c.newList()}
}

func (r *recipientSearch) visit(leaf jsondoc.Value, encoding string, text []byte) {
	eachAddress(leaf, text, func(a address.Address) {
		if r.seen[a.Key] {
			return
		}
		if source := r.flow.Suspect(a.Key); source != nil {
			if len(r.seen) < mostRemembered {
				r.seen[a.Key] = true
			}
			r.add(Finding{Finding: message.Finding{Kind: message.UntrustedRecipient, Type: a.Type, Encoding: encoding, Source: source}, Leaf: leaf})
		}
	})
}
