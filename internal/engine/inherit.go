package engine

import (
	"context"

	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// inherit brings into the sender's flow what its model may know from the caller's other
// flows. A handshake or a list's first page holds nothing of a model's, and needs none.
func (g *Gate) inherit(ctx context.Context, p *passage) error {
	sender, r := p.m.Caller, p.record
	if p.m.Kind == message.Control && !p.m.Paged || sender.Probe {
		return nil
	}
	if from := p.route.From.Flow; from != sender.Flow { // a peer that is also a caller
		sender = message.Caller{Name: from, Flow: from}
	}
	return g.ledger.Inherit(ctx, sender, ledger.FlowLimits{Idle: r.FlowIdle, Size: r.FlowSize, Subflows: r.Subflows})
}
