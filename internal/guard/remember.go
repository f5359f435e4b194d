package guard

import (
	"slices"

	"crosswire/internal/config"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// remember works out what the message adds to the flows at its two ends,
// should it leave.
func (in *Inspection) remember() {
	delivered := in.content
	delivered.Body = in.Body
	if in.m.Direction == message.Request && in.from.flow != "" {
		in.rememberSent(delivered)
	}
	if in.to.flow != "" && in.to.flow != in.from.flow {
		in.rememberRead(delivered)
	}
}

// rememberSent notes what the caller has shown that it knew by itself.
func (in *Inspection) rememberSent(c message.Content) {
	var n note
	n.add(ownValues, in.guard.hasher.Known(c))
	addresses, size := in.addressesIn(c, false), 0
	if in.mutates() {
		n.add(writtenAddresses, addresses)
		size = len(addresses)
	} else {
		n.add(ownAddresses, addresses)
	}
	in.addBlock(ledger.Block{Flow: in.from.flow, Data: n, Size: int64(size)})
}

// rememberRead notes what the receiver has now read.
func (in *Inspection) rememberRead(c message.Content) {
	g, labels := in.guard, in.labelsRead()
	var n note
	size := 0
	switch {
	case !labels.Has(message.Private):
	case in.policy.config.Tracking == config.Substrings:
		marks := g.substringMarks(c)
		n.add(privateSubstrings, marks)
		size = len(marks)
	case in.from.labels.Has(message.Private):
		prints, textBytes := g.hasher.Private(c)
		n.add(privateValues, prints)
		size = textBytes
	default:
		prints := in.flow.index.Carry(c)
		n.add(privateValues, prints)
		size = len(prints)
	}
	if in.from.labels.Has(message.Outside) {
		if !labels.Has(message.Private) {
			n.add(toldValues, g.hasher.Known(c))
		}
		n.add(toldCredentials, g.credentialsIn(c))
	}
	trusted, suspects := in.sortAddresses(c, labels)
	n.add(trustedAddresses, trusted)
	n.add(untrustedAddresses, suspects)
	in.addBlock(ledger.Block{Flow: in.to.flow, Labels: labels, Data: n, Size: int64(size + len(suspects))})
}

// labelsRead returns the labels that the receiver's flow takes on: the sender's
// own, and those of the flow that the sender speaks from.
func (in *Inspection) labelsRead() message.Labels {
	own := in.from.labels & (message.Private | message.Untrusted)
	if in.m.Kind == message.Control {
		if len(in.m.Definitions) == 0 {
			return 0
		}
		return own &^ message.Private
	}
	if in.leavesInside() {
		return own | in.flow.labels()&^message.Private
	}
	return own | in.flow.labels()
}

// sortAddresses tells which addresses in c have only a stranger's word behind them.
func (in *Inspection) sortAddresses(c message.Content, labels message.Labels) (trusted, untrusted []byte) {
	if in.from.labels.Has(message.Untrusted) {
		if !labels.Has(message.Untrusted) {
			return nil, nil
		}
		return nil, in.addressesIn(c, true)
	}
	for m := range slices.Chunk(in.addressesIn(c, false), len(mark{})) {
		if labels.Has(message.Untrusted) && in.flow.addresses[mark(m)].suspect() {
			untrusted = append(untrusted, m...)
		} else {
			trusted = append(trusted, m...)
		}
	}
	return trusted, untrusted
}

func (in *Inspection) addBlock(b ledger.Block) {
	if len(b.Data) > 0 || b.Labels != 0 {
		b.Sender, b.Tool = in.from.name, in.quotable(in.m.Tool)
		in.blocks = append(in.blocks, b)
	}
}
