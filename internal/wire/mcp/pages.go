package mcp

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"sync"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

// maxRemembered bounds the cursors and items that a link remembers.
const maxRemembered = 20_000

// A mark stands for a cursor or an item of one list.
type mark [16]byte

func markOf(method, kind string, v jsondoc.Value) mark {
	sum := sha256.Sum256([]byte(method + " " + kind + " " + v.Str()))
	return mark(sum[:16])
}

// A trail is what a client has met on its way through a list: one page's cursor and
// items, and the pages before it. It does not change once it is in a pageTable.
type trail struct {
	marks  map[mark]bool
	before *trail
}

func (t *trail) has(m mark) bool {
	for ; t != nil; t = t.before {
		if t.marks[m] {
			return true
		}
	}
	return false
}

// A pageTable holds the trail that led to each cursor, so that clients may share a
// link, and may ask for a page twice.
type pageTable struct {
	mu     sync.Mutex
	trails map[mark]*trail
	size   int
}

func (p *pageTable) find(cursor mark) *trail {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.trails[cursor]
}

func (p *pageTable) add(cursor mark, t *trail) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.size += len(t.marks) + 1; p.trails == nil || p.size > maxRemembered {
		p.trails, p.size = map[mark]*trail{}, len(t.marks)
		t = &trail{marks: t.marks}
	}
	p.trails[cursor] = t
}

// mendPage returns a page of a list in a form that any client, and the gate, can follow
// to its end. It has no item of an earlier page, and no cursor that leads back to one.
//
// Nor is its cursor empty. MCP 2026-07-28 says to follow an empty cursor, but many
// servers send one on their last page, and many clients stop at it. So the link follows
// it, and adds what is new to this page.
func (l *link) mendPage(ctx context.Context, req Request, reply jsonrpc.Frame) (jsonrpc.Frame, error) {
	method, result := req.Method(), reply.Result()
	listing, isList := listings[method]
	asked, next := req.Params().Get("cursor"), result.Get("nextCursor")
	if !isList || result.Get(listing.key).Kind() != jsondoc.Array || asked.Kind() != jsondoc.String && next.Kind() != jsondoc.String {
		return reply, nil
	}
	var walked *trail
	var items [][]byte
	changed := false
	take := func(cursor, page jsondoc.Value) {
		walked = &trail{map[mark]bool{}, walked}
		walked.marks[markOf(method, "cursor", cursor)] = cursor.Kind() == jsondoc.String
		for item := range page.Get(listing.key).Elems() {
			id := item.Get(listing.id)
			if m := markOf(method, "item", id); id.Str() == "" || !walked.before.has(m) {
				walked.marks[m], items = true, append(items, item.Raw())
			} else {
				changed = true
			}
		}
		if next = page.Get("nextCursor"); next.Kind() == jsondoc.String && walked.has(markOf(method, "cursor", next)) {
			next, changed = jsondoc.Value{}, true
		}
	}
	if asked.Str() != "" {
		walked = l.pages.find(markOf(method, "cursor", asked))
	}
	if take(asked, result); next.Is("") {
		further, err := l.pageAfterEmptyCursor(ctx, req)
		if err != nil {
			return reply, err
		}
		take(next, further)
		changed = true
	}
	if next.Str() != "" {
		l.pages.add(markOf(method, "cursor", next), walked)
	}
	if !changed {
		return reply, nil
	}
	cursor := jsondoc.Remove(result.Get("nextCursor"))
	if next.Str() != "" {
		cursor = put(result, "nextCursor", next.Raw())
	}
	return edit(reply, put(result, listing.key, array(items...)), cursor), nil
}

// pageAfterEmptyCursor returns a result that has not passed the gate. It is missing if
// the server does not accept that cursor.
func (l *link) pageAfterEmptyCursor(ctx context.Context, req Request) (jsondoc.Value, error) {
	req.Frame = withID(withParams(req.Frame, text("cursor", "")), []byte(ownID))
	var c *call
	c, req.Frame = l.calls.add(req, req.clientOr(l.client))
	defer l.calls.remove(c)
	req, err := l.admit(ctx, req, c.subject)
	if err != nil {
		return jsondoc.Value{}, err
	}
	o := l.await(ctx, c, l.wire.send(ctx, req, c))
	if rejected, ok := errors.AsType[*rejection](o.err); o.err == nil || ok && rejected.status != http.StatusTooManyRequests {
		return o.reply.Result(), nil
	} else if ok {
		rejected.reply = jsonrpc.Frame{} // it has not passed the gate
	}
	l.calls.retire(c, true)
	return jsondoc.Value{}, l.fault(ctx, c.subject, o.err)
}
