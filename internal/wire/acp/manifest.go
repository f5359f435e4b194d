package acp

import (
	"context"
	"net/url"
	"path"
	"slices"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// A listing is a manifest that has passed the gate, and where its agent is.
type listing struct {
	manifest jsondoc.Value
	agent    string   // its name on its own server
	base     *url.URL // of that server
}

// Probe reads the agent's manifest, and returns its name there.
func (r *Relay) Probe(ctx context.Context, caller message.Caller) (string, error) {
	l, err := r.list(ctx, caller, true)
	return l.agent, err
}

func (r *Relay) list(ctx context.Context, caller message.Caller, anew bool) (listing, error) {
	l, err := r.recent.Get(ctx, anew, func(ctx context.Context) (listing, error) {
		l, err := r.findManifest(ctx)
		if err == nil {
			// The status holds running averages, which no pin could follow.
			l.manifest, err = l.manifest.With(jsondoc.Remove(l.manifest.Get("status")))
		}
		if err == nil {
			l.manifest, err = r.to.Admit(ctx, caller, string(GetAgent), "manifest", message.Content{Body: l.manifest, Role: roleOf})
		}
		return l, err
	})
	return l, r.to.Note(ctx, caller, string(GetAgent), err)
}

// findManifest takes the agent that the URL names, or else the one with the
// peer's name, or else the server's only one.
func (r *Relay) findManifest(ctx context.Context) (l listing, err error) {
	l.base, l.agent = r.to.Home, r.to.Name
	folder, last := path.Split(path.Clean("/" + l.base.Path))
	named := path.Base(folder) == "agents"
	if named {
		l.base, l.agent = l.base.JoinPath("../.."), last
	}
	if l.manifest, err = r.to.Fetch(ctx, l.base.JoinPath("agents", url.PathEscape(l.agent))); err != nil || l.manifest.Get("name").Is(l.agent) {
		return l, err
	}
	if named {
		return l, r.to.Blame("has no manifest at its url")
	}
	list, err := r.to.Fetch(ctx, l.base.JoinPath("agents"))
	all := slices.Collect(list.Get("agents").Elems())
	switch {
	case err != nil:
		return l, err
	case len(all) > 1:
		return l, r.to.Blame("is on a server with %d agents, none of that name: end its url with /agents/NAME", len(all))
	case len(all) == 0 || all[0].Get("name").Str() == "":
		return l, r.to.Blame("lists no agent at /agents below its url")
	}
	l.manifest, l.agent = jsondoc.MustParse(all[0].Raw()), all[0].Get("name").Str()
	return l, nil
}
