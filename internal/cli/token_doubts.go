package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"crosswire/internal/config"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
	"crosswire/internal/trust/capability"
	"crosswire/internal/wire/a2a"
	"crosswire/internal/wire/acp"
	"crosswire/internal/wire/mcp"
)

// doubtLimits warns of limits that look misspelt. None is refused: an extension
// may add a method, and a server a tool.
func (a *app) doubtLimits(l capability.Limits) {
	for _, method := range l.Methods {
		if unknown := config.Known(method, "method", slices.Concat(mcp.Methods(), a2a.Methods(), acp.Methods())); unknown != nil {
			a.note("warning: --method %q is no method of MCP, A2A or ACP; %s", method, unknown.Hint)
		}
	}
	for _, arg := range l.Args {
		same := func(tool string) bool {
			return tool == arg.Tool || strings.HasSuffix(tool, "__"+arg.Tool) || strings.HasSuffix(arg.Tool, "__"+tool)
		}
		// A message to an agent counts as a call of the tool "send", also when the
		// agent is named only by --peer.
		if arg.Tool != "" && len(l.Tools) > 0 && !slices.ContainsFunc(l.Tools, same) && !same("send") {
			a.note("warning: --arg for %q limits nothing, as --tool does not name that tool", arg.Tool)
		}
	}
}

// doubtTools warns of tools that no peer is known to offer.
func (a *app) doubtTools(ctx context.Context, c *config.Config, state *ledger.Ledger, l capability.Limits) error {
	pins, err := state.Pins(ctx)
	offers := map[string][]string{} // nil for a server whose tools have not been seen
	for name := range c.Servers {
		offers[name] = nil
	}
	for name, agent := range c.Agents {
		if offers[name] = []string{"send"}; agent.Protocol == "anp" {
			offers[name] = nil // its methods are its tools
		}
	}
	for _, pin := range pins {
		if pin.Kind == message.ToolDefinition {
			offers[pin.Peer] = append(offers[pin.Peer], pin.Name)
		}
	}
	for _, tool := range l.Tools {
		if unknown := unknownTool(tool, offers); unknown != nil {
			a.note("warning: --tool %s; %s", unknown.Problem, unknown.Hint)
		}
	}
	for _, arg := range l.Args {
		if unknown := unknownTool(arg.Tool, offers); unknown != nil && arg.Tool != "" {
			a.note("warning: --arg %s, so it limits nothing; %s", unknown.Problem, unknown.Hint)
		}
	}
	return err
}

// unknownTool judges NAME or PEER__NAME, as far as the peers' tools are known.
func unknownTool(name string, offers map[string][]string) *config.Error {
	peers := slices.Sorted(maps.Keys(offers))
	var all []string
	complete := true
	for _, peer := range peers {
		all, complete = append(all, offers[peer]...), complete && offers[peer] != nil
	}
	peer, tool, merged := strings.Cut(name, "__")
	switch {
	case len(peers) == 0 || slices.Contains(all, name):
		return nil
	case merged && offers[peer] != nil:
		return config.Known(tool, "tool", offers[peer])
	case merged:
		return config.Known(peer, "peer", peers)
	case complete:
		return config.Known(name, "tool", all)
	}
	return nil
}
