package transport

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// freeBytes is how much of each message is not counted against the budget, so that
// small calls pass while large ones have all of it.
const freeBytes = 64 << 10

// A Budget bounds the memory of all messages in flight together, and how long one
// may stall. A nil Budget bounds nothing. It is safe for concurrent use.
type Budget struct {
	size    int64
	timeout time.Duration
	used    atomic.Int64
}

// NewBudget returns a budget of size bytes, under which a body may stall for timeout.
func NewBudget(size int64, timeout time.Duration) *Budget {
	return &Budget{size: size, timeout: timeout}
}

// Used returns how many bytes of the budget are taken.
func (b *Budget) Used() int64 { return b.used.Load() }

func (b *Budget) spent() error {
	return &overrun{http.StatusServiceUnavailable, fmt.Sprintf(
		"the messages in flight take the limit of %d bytes already (limits.bodies_size); try again shortly", b.size)}
}

func (b *Budget) stalled() error {
	return &overrun{http.StatusRequestTimeout, fmt.Sprintf(
		"the message stalled, or came too slowly, for %v (limits.body_timeout)", b.timeout)}
}

// An overrun is the error for a message that a Budget has no room or no more time for.
type overrun struct {
	status int
	text   string
}

func (e *overrun) Error() string { return e.text }

// A Claim is one message's share of a Budget. It is not safe for concurrent use.
type Claim struct {
	budget *Budget
	size   int64 // including the free bytes
}

func (c *Claim) counted() int64 { return max(c.size-freeBytes, 0) }

// grow adds n bytes to the claim. It never waits: messages that wait for each
// other's room could all wait for good.
func (c *Claim) grow(n int) error {
	more := max(c.size+int64(n)-freeBytes, 0) - c.counted()
	for c.budget != nil && more > 0 {
		used := c.budget.used.Load()
		if used+more > c.budget.size {
			return c.budget.spent()
		}
		if c.budget.used.CompareAndSwap(used, used+more) {
			break
		}
	}
	c.size += int64(n)
	return nil
}

// Release gives the claim back, and leaves it empty.
func (c *Claim) Release() {
	if n := c.counted(); n > 0 && c.budget != nil {
		c.budget.used.Add(-n)
	}
	c.size = 0
}

// take moves the claim to its caller.
func (c *Claim) take() Claim {
	taken := *c
	c.size = 0
	return taken
}

// An Exchange lasts from a caller's request until its answer has been written. It keeps
// the peer's reply counted for that long, although the reply's connection is done
// sooner. A nil Exchange keeps nothing. It is safe for concurrent use.
type Exchange struct {
	budget *Budget

	mu    sync.Mutex
	reply Claim
	ended bool
}

type exchangeKey struct{}

// Begin starts an exchange, which the returned context carries. The caller must End it.
func (b *Budget) Begin(ctx context.Context) (context.Context, *Exchange) {
	e := &Exchange{budget: b}
	return e.In(ctx), e
}

// In returns ctx as a part of the exchange.
func (e *Exchange) In(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, e)
}

// ExchangeOf returns the exchange that ctx belongs to, or nil.
func ExchangeOf(ctx context.Context) *Exchange {
	e, _ := ctx.Value(exchangeKey{}).(*Exchange)
	return e
}

// Budget returns the budget that the exchange counts against.
func (e *Exchange) Budget() *Budget {
	if e == nil {
		return nil
	}
	return e.budget
}

// Keep takes over a reply's claim. It releases the reply before that one, so an
// exchange that polls its peer does not add up the answers.
func (e *Exchange) Keep(reply Claim) {
	if e != nil && reply.counted() > 0 {
		e.mu.Lock()
		if !e.ended {
			e.reply, reply = reply, e.reply
		}
		e.mu.Unlock()
	}
	reply.Release()
}

// End releases what the exchange keeps.
func (e *Exchange) End() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ended = true
	e.reply.Release()
}
