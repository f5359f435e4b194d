package check

import "crosswire/internal/message"

// History reports on what the flow has read, whatever this message holds.
func (c *Case) History() (found []Finding) {
	if c.Flow == nil {
		return nil
	}
	report := func(applies bool, kind message.FindingKind, source *message.Source) {
		if applies && source != nil {
			found = append(found, Finding{Finding: message.Finding{Kind: kind, Source: source}})
		}
	}
	leaves := c.GoesOutside() && c.byModel()
	report(c.Mutates, message.MutationAfterUntrusted, c.Flow.Untrusted)
	report(leaves && c.Flow.Private != nil, message.OutsideAfterMixing, c.Flow.Untrusted)
	report(leaves, message.FlowOverflow, c.Flow.Overflow)
	return found
}

// byModel reports whether a model may have written the message: it is a call, an
// answer to a peer's question or an agent's reply, and not a poll or a ping.
func (c *Case) byModel() bool {
	return c.Kind == message.Call || c.Kind == message.Data && (c.Direction == message.Response || c.Arguments.Exists())
}
