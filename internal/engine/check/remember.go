package check

import (
	"crosswire/internal/config"
	"crosswire/internal/detect/address"
	"crosswire/internal/detect/fold"
	"crosswire/internal/detect/track"
	"crosswire/internal/engine/flow"
	"crosswire/internal/jsondoc"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// Additions returns what the flows at the message's two ends learn if it is
// delivered with that body. The blocks name tool as their source.
func (c *Case) Additions(body jsondoc.Value, tool string) (blocks []ledger.Block) {
	delivered := c.Content
	delivered.Body = body
	add := func(b ledger.Block) {
		if len(b.Data) > 0 || b.Labels != 0 {
			b.Sender, b.Tool = c.From.Name, tool
			blocks = append(blocks, b)
		}
	}
	if c.Direction == message.Request && c.From.Flow != "" {
		add(c.sentBlock(delivered))
	}
	if c.JoinsFlow() {
		add(c.readBlock(delivered))
		add(c.readSecrets(delivered).block(c))
	}
	return blocks
}

// sentBlock holds what the caller has shown that it knew by itself.
func (c *Case) sentBlock(content message.Content) ledger.Block {
	var s flow.Sections
	s.Add(flow.OwnValues, c.Keys.Tracker.Known(content))
	addresses, size := c.plainAddresses(content), 0
	if c.Mutates {
		s.Add(flow.WrittenAddresses, addresses)
		size = len(addresses)
	} else {
		s.Add(flow.OwnAddresses, addresses)
	}
	return ledger.Block{Flow: c.From.Flow, Data: s, Size: int64(size)}
}

// readBlock holds what the receiver has now read.
func (c *Case) readBlock(content message.Content) ledger.Block {
	var s flow.Sections
	labels, size := c.labelsRead(), 0
	switch {
	case !labels.Has(message.Private):
	case c.Config.Tracking == config.Substrings:
		hashes := c.Keys.Substrings(content)
		s.Add(flow.PrivateSubstrings, hashes)
		size = len(hashes)
	case c.From.Labels.Has(message.Private):
		prints, textBytes := c.Keys.Tracker.Private(content)
		s.Add(flow.PrivateValues, prints)
		size = textBytes
	default:
		prints := c.Flow.Values.Carry(content)
		s.Add(flow.PrivateValues, prints)
		size = len(prints)
	}
	if c.From.Labels.Has(message.Outside) && !labels.Has(message.Private) {
		s.Add(flow.ToldValues, c.Keys.Tracker.Known(content))
	}
	trusted, suspects := c.sortAddresses(content, labels)
	s.Add(flow.TrustedAddresses, trusted)
	s.Add(flow.UntrustedAddresses, suspects)
	return ledger.Block{Flow: c.To.Flow, Labels: labels, Data: s, Size: int64(size + len(suspects))}
}

// labelsRead returns the labels that the receiver's flow takes on: the sender's
// own, and those of the flow that the sender speaks from.
func (c *Case) labelsRead() message.Labels {
	own := c.From.Labels & (message.Private | message.Untrusted)
	switch {
	case c.Kind == message.Control && len(c.Definitions) == 0:
		return 0
	case c.Kind == message.Control:
		return own &^ message.Private
	case c.GoesOutside():
		return own | c.Flow.Labels()&^message.Private
	}
	return own | c.Flow.Labels()
}

// sortAddresses tells which addresses in content have only a stranger's word behind them.
func (c *Case) sortAddresses(content message.Content, labels message.Labels) (trusted, suspects []byte) {
	switch stranger, exposed := c.From.Labels.Has(message.Untrusted), labels.Has(message.Untrusted); {
	case stranger && exposed:
		return nil, c.allAddresses(content)
	case stranger:
		return nil, nil
	case exposed:
		return c.Flow.SplitSuspects(c.plainAddresses(content))
	}
	return c.plainAddresses(content), nil
}

func (c *Case) plainAddresses(content message.Content) []byte {
	found := flow.HashSet{Keys: c.Keys, Purpose: flow.Address}
	add := func(a address.Address) { found.Add(a.Key) }
	for leaf := range content.Body.Leaves() {
		if leaf.Kind() == jsondoc.String && !content.IsFraming(leaf) {
			eachAddress(leaf, leaf.Text(), add)
		}
	}
	return found.List()
}

// allAddresses also finds those that an encoding or lookalike letters hide.
func (c *Case) allAddresses(content message.Content) []byte {
	found := flow.HashSet{Keys: c.Keys, Purpose: flow.Address}
	add := func(a address.Address) { found.Add(a.Key) }
	track.Skim(content, c.Config.Limits.EncodingDepth, func(leaf jsondoc.Value, _, encoding string, text []byte) {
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
	return found.List()
}
