package console

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

const (
	checkPeer    = "check"
	checkTimeout = 20 * time.Second
)

// A Probe contacts every peer, and reports which ones said what they offer.
type Probe func(context.Context) map[string]bool

// health is what the events tell of a peer.
type health struct {
	Replies, Failures                 int
	LastReply, LastFailure, LastCheck *ledger.Event
	Failing                           bool
}

// with returns h updated by the event e. Only replies and the console's checks count:
// a failed request is the caller's mistake, and an event with losses is a bridge's
// note on a message that has an event of its own.
func (h health) with(e *ledger.Event) health {
	switch {
	case e.Protocol == ledger.Operator && e.Method == checkPeer:
		h.LastCheck, h.Failing = e, e.Action == message.Failed
	case e.Direction != message.Response || len(e.Losses) > 0:
	case e.Action == message.Failed:
		h.Failures, h.LastFailure, h.Failing = h.Failures+1, e, true
	default:
		h.Replies, h.LastReply, h.Failing = h.Replies+1, e, false
	}
	return h
}

// check contacts the peers. Its results are events, so that every replica shows
// them. They quote no error, which could hold a peer's text.
func (c *Console) check(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), checkTimeout)
	defer cancel()
	found := c.probe(ctx)
	if r.Context().Err() != nil {
		return // the operator left, which says nothing about any peer
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		record := &ledger.Record{Event: operatorEvent(checkPeer)}
		if record.Event.Peer, record.Event.Reason = name, "passed"; !found[name] {
			record.Event.Action, record.Event.Reason = message.Failed, "failed"
		}
		if err := c.ledger.Append(record); err != nil {
			c.fail(w, r, err)
			return
		}
	}
	http.Redirect(w, r, homeOf(r.PathValue("session"))+"peers", http.StatusSeeOther)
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
