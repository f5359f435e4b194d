package console

import (
	"cmp"
	"net/http"
	"slices"

	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// health is what the events tell of a peer. The console contacts none itself.
type health struct {
	Replies, Failures      int
	LastReply, LastFailure *ledger.Event
	Failing                bool
}

// with counts e. A failed request is the caller's mistake, not the peer's.
func (h health) with(e *ledger.Event) health {
	switch {
	case e.Direction != message.Response:
	case e.Action == message.Failed:
		h.Failures, h.LastFailure, h.Failing = h.Failures+1, e, true
	default:
		h.Replies, h.LastReply, h.Failing = h.Replies+1, e, false
	}
	return h
}

type peerRow struct {
	Name, Protocol string
	Labels         []string
	Health         health
}

func (c *Console) peers(_ *http.Request, seen snapshot) (page, error) {
	var rows []peerRow
	current := c.config()
	for name, server := range current.Servers {
		rows = append(rows, peerRow{name, "mcp", server.Labels.Names(), seen.health[name]})
	}
	for name, agent := range current.Agents {
		rows = append(rows, peerRow{name, agent.Protocol, agent.Labels.Names(), seen.health[name]})
	}
	slices.SortFunc(rows, func(a, b peerRow) int { return cmp.Compare(a.Name, b.Name) })
	return page{Name: "peers", Title: "Peers", Live: true, Data: rows}, nil
}
