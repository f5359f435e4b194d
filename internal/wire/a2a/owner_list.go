package a2a

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
	"crosswire/internal/wire/owner"
)

const (
	defaultPageSize = 50
	maxPageSize     = 100
	// maxAgentPages bounds how much of the agent's list one call reads.
	maxAgentPages = 100
)

// A cursor is what the gateway's page token holds, sealed.
type cursor struct {
	Token string `json:"t"` // the agent's, of the page to go on from
	// Skip is how many of the caller's tasks, from that page on, it has already been sent.
	// Other callers' tasks are not counted, so they can come and go without shifting the
	// position.
	Skip   int   `json:"s"`
	Listed int   `json:"l"` // tasks on the caller's earlier pages
	Total  int   `json:"n"` // 0 until the agent's list has been read to its end
	Began  int64 `json:"b"` // in Unix microseconds; later tasks are left out
}

// A page is one page of a caller's tasks, as it is gathered from the agent's.
type page struct {
	purpose string
	size    int
	from    cursor
	next    *cursor // set once a task does not fit
	tasks   [][]byte
	bytes   int
	met     int // the caller's tasks since from.Token
}

// openPage reads the page size and token of a call that lists tasks, and replaces them
// with the gateway's own paging of the agent's list.
func (r *Relay) openPage(c *call) (err error) {
	oc := c.ownership
	if !given(c.from.params(c.body)) {
		c.body = mustEdit(c.body, []jsondoc.Edit{jsondoc.Set(c.body, "params", []byte("{}"))})
	}
	params := c.from.params(c.body)
	p := &page{from: cursor{Began: oc.began.UnixMicro()}}
	p.purpose = fmt.Sprintf("a2a page 1 %q", []string{r.peer.Name, c.caller.Name, oc.tenant,
		field(params, "contextId").Str(), string(params.Get("status").Text()), field(params, "statusTimestampAfter").Str()})
	size, token := field(params, "pageSize"), field(params, "pageToken")
	if given(size) {
		if p.size, err = strconv.Atoi(string(size.Text())); err != nil || p.size < 0 || p.size > maxPageSize {
			return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, `"pageSize" must be from 1 to %d`, maxPageSize)
		}
	}
	if given(token) && !token.Is("") && !r.unseal(p.purpose, token.Str(), &p.from) {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, `"pageToken" was not issued to this caller for these filters`)
	}
	p.size, oc.page = cmp.Or(p.size, defaultPageSize), p
	oc.request.Put(token, p.from.Token)
	// The earlier edits point into the body as it was before, so only the new ones apply.
	c.body = mustEdit(c.body, append(oc.request.Edits, setField(params, "pageSize", []byte(strconv.Itoa(maxPageSize)))))
	return nil
}

// setField sets a member under the spelling that it has.
func setField(object jsondoc.Value, name string, raw []byte) jsondoc.Edit {
	return jsondoc.Set(object, cmp.Or(field(object, name).Key().Str(), name), raw)
}

// list answers a call for a caller's tasks.
func (r *Relay) list(ctx context.Context, c *call, to *endpoint, body jsondoc.Value, out responder) error {
	rep, err := r.gather(ctx, c, to, body)
	if err != nil {
		return err
	}
	return r.deliver(ctx, c, to, rep, out)
}

// gather reads the agent's list, and returns one reply with the caller's part of
// it. The requests differ from body, which has passed the gate, only in the
// agent's own page tokens.
func (r *Relay) gather(ctx context.Context, c *call, to *endpoint, body jsondoc.Value) (rep reply, err error) {
	p, token := c.ownership.page, c.ownership.page.from.Token
	read := map[string]bool{}
	for range maxAgentPages {
		read[token] = true
		if rep, err = r.fetch(ctx, c, to, body); err != nil || rep.failed || !rep.body.Exists() {
			return rep, err
		}
		result := to.result(rep.body)
		if err := p.add(ctx, c.ownership, token, cmp.Or(result.Get("tasks"), result), r.opts.Limits.MessageBytes); err != nil {
			return rep, err
		}
		if token = field(result, "nextPageToken").Str(); read[token] {
			token = "" // it leads back to a page that has been read
		}
		if token == "" || p.next != nil && p.from.Total > 0 {
			break
		}
		body = mustEdit(body, []jsondoc.Edit{setField(to.params(body), "pageToken", jsondoc.Quote(token))})
	}
	raw, err := r.closePage(p, token)
	if err != nil {
		return rep, err
	}
	rep.body = mustEdit(rep.body, []jsondoc.Edit{jsondoc.Replace(to.result(rep.body), raw)})
	return rep, nil
}

func (r *Relay) fetch(ctx context.Context, c *call, to *endpoint, body jsondoc.Value) (got reply, err error) {
	req, err := r.encode(ctx, c, to, body)
	if err == nil {
		err = r.send(c, to, req, func() {}, func(rep reply) error {
			got = rep
			return nil
		})
	}
	return got, err
}

// add takes the caller's tasks from the agent's page with that token.
func (p *page) add(ctx context.Context, oc *ownerCheck, token string, tasks jsondoc.Value, maxBytes int) error {
	before := p.met
	for task := range tasks.Elems() {
		own, err := oc.Recognize(ctx, owner.Task, string(task.Get("id").Text()))
		if owner.IfNotOwned(err, nil) != nil {
			return err
		}
		if err != nil || own.Detail != oc.tenant || !own.Fits(field(task, "contextId").Str()) || own.Made.UnixMicro() > p.from.Began {
			continue
		}
		switch p.met++; {
		case p.met <= p.from.Skip || p.next != nil:
		case len(p.tasks) < p.size && (p.bytes == 0 || p.bytes+len(task.Raw()) <= maxBytes):
			p.tasks, p.bytes = append(p.tasks, task.Raw()), p.bytes+len(task.Raw())
		default:
			p.next = &cursor{Token: token, Skip: p.met - 1 - before}
		}
	}
	return nil
}

// closePage returns the result of the list call. Unread is the token of the agent's
// first page that was not read, if there is one.
func (r *Relay) closePage(p *page, unread string) ([]byte, error) {
	total := p.from.Listed + max(p.met-p.from.Skip, 0)
	if unread == "" {
		p.from.Total = total
	} else if p.next == nil {
		p.next = &cursor{Token: unread, Skip: max(p.from.Skip-p.met, 0)}
	}
	var token string
	if p.next != nil {
		var err error
		p.next.Listed, p.next.Total, p.next.Began = p.from.Listed+len(p.tasks), p.from.Total, p.from.Began
		if token, err = r.seal(p.purpose, p.next); err != nil {
			return nil, err
		}
	}
	return object{}.raw("tasks", array(p.tasks)).raw("nextPageToken", jsondoc.Quote(token)).
		raw("pageSize", []byte(strconv.Itoa(p.size))).raw("totalSize", []byte(strconv.Itoa(max(total, p.from.Total)))).bytes(), nil
}

// swapListed swaps the ids in the result that gather wrote.
func (oc *ownerCheck) swapListed(ctx context.Context, result jsondoc.Value, out *owner.Swapped) error {
	token := result.Get("nextPageToken")
	out.Put(token, token.Str())
	for task := range result.Get("tasks").Elems() {
		if err := oc.swapOut(ctx, task, task.Get("id"), field(task, "contextId"), out); err != nil {
			return err
		}
	}
	return nil
}
