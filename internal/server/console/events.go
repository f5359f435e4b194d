package console

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"crosswire/internal/engine/explain"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// listed is how many rows a list of events has at most.
const listed = 200

// verdict is an event's action in a word or two.
func verdict(e *ledger.Event) string {
	word := map[message.Action]string{
		message.Allow: "allowed", message.Mask: "edited", message.Hold: "held", message.Deny: "refused", message.Failed: "failed",
	}[e.Action]
	switch {
	case e.Protocol == ledger.Operator && e.Action != message.Failed:
		return "done"
	case e.Observed:
		return "would be " + word
	}
	return word
}

func operatorEvent(method string) ledger.Event {
	return ledger.Event{Protocol: ledger.Operator, Method: method, Direction: message.Request, Action: message.Allow}
}

// A choice is one of the filter's menus.
type choice struct {
	Name, Chosen string
	Options      []string
	of           func(*ledger.Event) string
}

func newChoices(query url.Values, events []*ledger.Event) []choice {
	choices := []choice{
		{Name: "action", of: func(e *ledger.Event) string { return string(e.Action) }},
		{Name: "caller", of: func(e *ledger.Event) string { return e.Caller }},
		{Name: "peer", of: func(e *ledger.Event) string { return e.Peer }},
		{Name: "rule", of: func(e *ledger.Event) string { return e.Rule }},
	}
	for i := range choices {
		c := &choices[i]
		c.Chosen = query.Get(c.Name)
		options := map[string]bool{c.Chosen: true}
		for _, e := range events {
			options[c.of(e)] = true
		}
		delete(options, "")
		c.Options = slices.Sorted(maps.Keys(options))
	}
	return choices
}

type eventList struct {
	Choices []choice
	Search  string
	Events  []*ledger.Event
	Matches int
}

func (c *Console) decisions(r *http.Request, seen snapshot) (page, error) {
	query := r.URL.Query()
	list := eventList{Choices: newChoices(query, seen.events), Search: strings.TrimSpace(query.Get("q"))}
	search := strings.ToLower(list.Search)
	for _, e := range seen.events {
		differs := slices.ContainsFunc(list.Choices, func(c choice) bool { return c.Chosen != "" && c.Chosen != c.of(e) })
		if differs || search != "" && !strings.Contains(strings.ToLower(e.ID+" "+explain.Summary(*e)+" "+e.Rule+" "+e.Reason), search) {
			continue
		}
		if list.Matches++; list.Matches <= listed {
			list.Events = append(list.Events, e)
		}
	}
	return page{Name: "decisions", Title: "Decisions", Live: true, Data: list}, nil
}

type eventStory struct {
	Event    *ledger.Event
	Graph    *graph
	Held     *heldCall
	Remedies string
}

func (c *Console) event(r *http.Request, _ snapshot) (page, error) {
	e, err := c.ledger.Event(r.Context(), r.URL.Query().Get("id"))
	if err != nil {
		return page{}, err
	}
	s := eventStory{Event: &e, Remedies: printableLines(explain.Remedies(e))}
	if e.Protocol != ledger.Operator {
		s.Graph = eventGraph(&e, c.config())
	}
	if held, err := c.ledger.Held(r.Context(), e.ID); err == nil {
		s.Held = &heldCall{held}
	} else if !errors.Is(err, ledger.ErrNotFound) {
		return page{}, err
	}
	return page{Name: "event", Title: "Event " + e.ID, Data: s}, nil
}

// A group stands for events that are alike.
type group struct {
	Latest *ledger.Event
	Count  int
	Loss   message.Loss
}

// A grouping sorts events into groups, in the order of their first members.
type grouping struct {
	groups []*group
	index  map[[6]string]*group
}

func (t *grouping) add(key [6]string, e *ledger.Event) *group {
	g := t.index[key]
	if g == nil {
		if g = (&group{Latest: e}); t.index == nil {
			t.index = map[[6]string]*group{}
		}
		t.index[key], t.groups = g, append(t.groups, g)
	}
	g.Count++
	return g
}

func (t *grouping) commonest() []*group {
	slices.SortStableFunc(t.groups, func(a, b *group) int { return cmp.Compare(b.Count, a.Count) })
	return t.groups
}

func (c *Console) observed(_ *http.Request, seen snapshot) (page, error) {
	var t grouping
	for _, e := range seen.events {
		if e.Observed && e.Action != message.Allow {
			t.add([6]string{e.Caller, e.Peer, e.Tool, string(e.Direction), string(e.Action), e.Rule}, e)
		}
	}
	return page{Name: "observed", Title: "What observe mode would have stopped", Live: true, Data: t.commonest()}, nil
}

func (c *Console) losses(_ *http.Request, seen snapshot) (page, error) {
	var t grouping
	for _, e := range seen.events {
		for _, loss := range e.Losses {
			t.add([6]string{e.Peer, loss.Hop, string(loss.Kind), loss.Feature, verdict(e)}, e).Loss = loss
		}
	}
	return page{Name: "losses", Title: "Bridge losses", Live: true, Data: t.commonest()}, nil
}
