package guard

import (
	"context"
	"time"

	"crosswire/internal/message"
	"crosswire/internal/trust/capability"
)

// TokenRule is the rule that events name when a capability token decided.
const TokenRule = "token-limits"

// checkAuthority keeps a delegate within its token. It runs for every message,
// so that a stream ends when its token expires or is revoked.
func (in *Inspection) checkAuthority(ctx context.Context) error {
	grant, err := capability.GrantOf(in.m.Caller)
	if grant == nil {
		return err
	}
	in.token = grant.ID()
	why := grant.Refusal(in.m, time.Now())
	if revoked, err := in.guard.ledger.Revoked(ctx, grant.IDs()); err != nil {
		return err
	} else if revoked {
		why = capability.ErrRevoked.Error()
	}
	if why != "" {
		in.Decision = Decision{message.Deny, TokenRule, why}
		in.report(finding{Finding: message.Finding{Kind: message.BeyondToken, Action: message.Deny, Rule: TokenRule}})
		return nil
	}
	for _, d := range in.m.Definitions {
		if d.Kind == message.ToolDefinition && !grant.Shows(in.m.Peer, d.Name) {
			f := message.Finding{Kind: message.BeyondToken, Type: string(d.Kind), Field: clip(d.Name), Action: message.Mask, Rule: TokenRule}
			in.report(finding{Finding: f, leaf: d.Value, mask: maskRemove})
		}
	}
	return nil
}
