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

// HiddenTools finds the listed tools that the config hides, or the call to one.
func (c *Case) HiddenTools() (found []Finding) {
	if c.ToolSettings.Hide && c.Direction == message.Request {
		return []Finding{{Finding: message.Finding{Kind: message.HiddenTool, Type: string(message.ToolDefinition), Field: Clip(c.Tool)}}}
	}
	for _, d := range c.Definitions {
		if c.hides(d) {
			found = append(found, definitionFinding(message.HiddenTool, d))
		}
	}
	return found
}

func (c *Case) hides(d message.Definition) bool {
	server := c.Config.Servers[c.Peer]
	return d.Kind == message.ToolDefinition && server.Tool(d.Name).Hide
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
