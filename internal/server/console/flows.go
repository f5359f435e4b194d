package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"crosswire/internal/config"
	"crosswire/internal/engine/explain"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

func (c *Console) flows(r *http.Request, _ snapshot) (page, error) {
	flows, err := c.ledger.Flows(r.Context())
	return page{Name: "flows", Title: "Flows", Live: true, Data: flows}, err
}

type flowStory struct {
	Flow    ledger.Flow
	Graph   *graph
	Stopped []*ledger.Event
}

func (c *Console) flow(r *http.Request, seen snapshot) (page, error) {
	name := r.URL.Query().Get("name")
	flows, err := c.ledger.Flows(r.Context())
	if err != nil {
		return page{}, err
	}
	s := flowStory{Flow: ledger.Flow{Name: name}}
	if i := slices.IndexFunc(flows, func(f ledger.Flow) bool { return f.Name == name }); i >= 0 {
		s.Flow = flows[i]
	}
	var events []*ledger.Event
	for _, e := range seen.events {
		if e.Flow != name {
			continue
		}
		if e.Protocol == ledger.Operator && e.Method == "flow reset" {
			break
		}
		if e.Protocol != ledger.Operator {
			events = append(events, e)
			if e.Action != message.Allow && len(s.Stopped) < listed {
				s.Stopped = append(s.Stopped, e)
			}
		}
	}
	s.Graph = flowGraph(s.Flow, events, c.config())
	return page{Name: "flow", Title: "Flow " + name, Live: true, Data: s}, nil
}

// flowGraph draws what a flow has read, and where its caller then wrote.
func flowGraph(f ledger.Flow, events []*ledger.Event, c *config.Config) *graph {
	var sources, receivers []branch
	for _, source := range f.Sources {
		sources = append(sources, branch{Node: node{Name: source.Sender, Note: labelText(source.Labels)}, Title: times("read", source.Reads)})
	}
	var stopped, allowed grouping
	for _, e := range events {
		switch {
		case e.Action != message.Allow && e.Action != message.Failed:
			stopped.add([6]string{e.Peer, e.Tool, string(e.Direction), verdict(e), e.Rule}, e)
		case e.Action == message.Allow && e.Direction == message.Request:
			allowed.add([6]string{e.Peer}, e)
		}
	}
	var replies []branch
	for _, g := range stopped.groups {
		if b := edgeOf(g.Latest, g.Count, peerNode(c, g.Latest.Peer, g.Latest.Tool)); g.Latest.Direction == message.Request {
			receivers = append(receivers, b)
		} else {
			replies = append(replies, b)
		}
	}
	for _, g := range allowed.commonest() {
		receivers = append(receivers, branch{Node: peerNode(c, g.Latest.Peer, ""), Action: message.Allow, Title: times("allowed", g.Count)})
	}
	centre := callerNode(c, f.Name)
	if f.About() != "" {
		centre.Note = string(f.Kind())
	}
	return newGraph(append(replies, sources...), centre, receivers)
}

// eventGraph draws one message, behind the sources of what was found in it.
func eventGraph(e *ledger.Event, c *config.Config) *graph {
	sender, receiver := callerNode(c, e.Flow), peerNode(c, e.Peer, e.Tool)
	if e.Direction == message.Response {
		sender, receiver = receiver, sender
	}
	var sources []branch
	for _, f := range e.Findings {
		if s := f.Source; s != nil && (f.Action != message.Allow || e.Action == message.Allow) {
			b := branch{Node: peerNode(c, s.Peer, s.Tool), Title: cmp.Or(f.Field, f.Type, string(f.Kind)), Event: s.Event}
			if !slices.ContainsFunc(sources, func(other branch) bool { return other.Node == b.Node && other.Title == b.Title }) {
				sources = append(sources, b)
			}
		}
	}
	return newGraph(sources, sender, []branch{edgeOf(e, 1, receiver)})
}

func edgeOf(e *ledger.Event, count int, far node) branch {
	return branch{
		Node: far, Action: e.Action, Title: times(verdict(e), count) + explain.Prefixed(": ", e.Rule), Reason: e.Reason, Event: e.ID,
		Cut: !e.Observed && e.Action != message.Allow && e.Action != message.Mask,
	}
}

func peerNode(c *config.Config, name, tool string) node {
	labels := c.Servers[name].Labels | c.Servers[name].Tool(tool).Labels | c.Agents[name].Labels
	return node{Name: name + explain.Prefixed(" · ", tool), Note: labelText(labels)}
}

func callerNode(c *config.Config, flow string) node {
	caller, _, _ := strings.Cut(flow, "/")
	return node{Name: cmp.Or(flow, "(anonymous)"), Note: "caller" + explain.Prefixed(", ", labelText(c.Callers[caller].Labels))}
}

func labelText(labels message.Labels) string { return strings.Join(labels.Names(), ", ") }

func times(what string, n int) string {
	if n == 1 {
		return what
	}
	return fmt.Sprintf("%s ×%d", what, n)
}
