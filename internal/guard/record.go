package guard

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// maxFindings is how many findings an event lists, the most severe first.
const maxFindings = 20

// Describe returns an event that says which message m is, and no more.
func Describe(m *message.Message) ledger.Event {
	return ledger.Event{
		Caller: m.Caller.Name, Flow: m.Caller.Flow, Protocol: m.Protocol, Peer: clip(m.Peer),
		Method: clip(m.Method), Tool: clip(m.Tool), Direction: m.Direction, Bytes: len(m.Body.Raw()), Losses: m.Losses,
	}
}

// Record returns what to commit for the message. Flows learn only from a
// message that leaves.
func (in *Inspection) Record(leaves bool) *ledger.Record {
	c := in.policy.config
	r := &ledger.Record{Event: Describe(in.m), FlowIdle: c.FlowIdle, FlowSize: c.Limits.FlowBytes, Pins: in.settlePins(), Calls: in.unasked}
	e := &r.Event
	e.Method, e.Tool = in.quotable(in.m.Method), in.quotable(in.m.Tool)
	e.Action, e.Rule, e.Reason = in.Action, in.Rule, in.Reason
	e.Observed = in.Observed()
	e.Findings, e.Token = in.listFindings(), in.token

	if in.m.Kind != message.Control {
		r.Active = slices.DeleteFunc([]string{in.from.flow, in.to.flow}, func(name string) bool { return name == "" })
	}
	if !leaves {
		return r
	}
	in.noteAnnotations()
	peer, _ := in.policy.peer(in.m.Peer)
	r.Blocks, r.Listed, r.After = in.blocks, in.m.LastPage && peer.Pin, in.lastTail.commit
	if in.nextTail != nil {
		r.Tail = &ledger.Tail{Flow: in.from.flow, Receiver: in.to.name, Data: in.nextTail}
	}
	return r
}

// Hold identifies the message for an approval, which covers everything in it
// but the values that differ when a client repeats a call.
func (in *Inspection) Hold() (*ledger.Hold, error) {
	m := in.m
	var edits []jsondoc.Edit
	for _, v := range m.Volatile {
		edits = append(edits, jsondoc.Remove(v))
	}
	lasting, err := m.Body.With(edits...)
	if err != nil {
		return nil, err
	}
	body, err := canonical(lasting)
	if err != nil {
		return nil, err
	}
	parts := [][]byte{[]byte(m.Caller.Flow), []byte(m.Peer), []byte(m.Method), []byte(m.Direction), body}
	for _, h := range m.Headers {
		if !slices.Contains([]string{"traceparent", "tracestate", "baggage"}, strings.ToLower(h.Name)) {
			parts = append(parts, []byte(h.Name+"\x00"+h.Value))
		}
	}
	slices.SortFunc(parts[5:], bytes.Compare)
	return &ledger.Hold{Digest: in.guard.ledger.Digest("hold", parts...), Body: lasting.Raw()}, nil
}

func (in *Inspection) listFindings() (list []message.Finding) {
	slices.SortStableFunc(in.findings, func(a, b finding) int { return cmp.Compare(severity(b.Action), severity(a.Action)) })
	type sameness struct {
		kind                  message.FindingKind
		sort, field, encoding string
		action                message.Action
	}
	seen := map[sameness]bool{}
	for _, f := range in.findings {
		key := sameness{f.Kind, f.Type, f.Field, f.Encoding, f.Action}
		if seen[key] || len(list) == maxFindings {
			continue
		}
		seen[key] = true
		if f.leaf.Exists() {
			f.Where = clip(f.leaf.Path(func(key jsondoc.Value) bool { return !in.secret[key] && plainName(key.Str()) }))
		}
		list = append(list, f.Finding)
	}
	return list
}

// quotable returns a method's or tool's name as an event may hold it. A sender
// chooses these too, and may have put a secret there.
func (in *Inspection) quotable(name string) string {
	for leaf := range in.secret {
		if len(leaf.Raw()) <= 6*len(name)+2 && leaf.Is(name) { // an escape is at most six bytes
			return "*"
		}
	}
	return clip(name)
}

// plainName reports whether s looks like a programmer's name for something.
func plainName(s string) bool {
	return s != "" && len(s) <= 64 && !strings.ContainsFunc(s, func(r rune) bool {
		return !strings.ContainsRune("_-./", r) && (r|0x20 < 'a' || r|0x20 > 'z')
	})
}

func clip(s string) string {
	const limit = 200
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}
