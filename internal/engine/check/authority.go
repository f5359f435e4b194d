package check

import (
	"crosswire/internal/message"
	"crosswire/internal/trust/capability"
)

// BeyondToken says why the caller's capability token does not allow the message,
// or "". It is asked of every message, so that a stream ends when its token
// expires or is revoked.
func (c *Case) BeyondToken() string {
	switch {
	case c.Grant == nil:
		return ""
	case c.Revoked:
		return capability.ErrRevoked.Error()
	}
	return c.Grant.Refusal(c.Message, c.Now)
}

// ToolsBeyondToken finds the listed tools that the caller's token does not cover.
func (c *Case) ToolsBeyondToken() (found []Finding) {
	for _, d := range c.Definitions {
		if c.Grant != nil && d.Kind == message.ToolDefinition && !c.Grant.Shows(c.Peer, d.Name) {
			found = append(found, definitionFinding(message.BeyondToken, d))
		}
	}
	return found
}
