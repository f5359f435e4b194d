package capability

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"crosswire/internal/message"
)

// A Grant is what a token says. It holds nothing from which to rebuild the token.
type Grant struct {
	Caller string  `json:"caller"`
	Flow   string  `json:"flow,omitempty"` // the subflow that its holder shares
	Blocks []Block `json:"blocks"`         // the minted one, then each narrowing
}

// A Block is one step of a token's history. Revoking its ID revokes every token
// that holds the block.
type Block struct {
	ID string `json:"id"`
	Limits
}

// ID returns the token's own id, which is that of its last block.
func (g *Grant) ID() string { return g.Blocks[len(g.Blocks)-1].ID }

// IDs lists the ids of the token and of those that it was narrowed from.
func (g *Grant) IDs() (ids []string) {
	for _, b := range g.Blocks {
		ids = append(ids, b.ID)
	}
	return ids
}

// Expires returns the earliest of the blocks' expiry times.
func (g *Grant) Expires() (first time.Time) {
	for _, b := range g.Blocks {
		if !b.Expires.IsZero() && (first.IsZero() || b.Expires.Before(first)) {
			first = b.Expires
		}
	}
	return first
}

// Narrowings returns how many more times the token may be narrowed. It is
// negative if it has been narrowed too often.
func (g *Grant) Narrowings() int {
	left := maxBlocks - len(g.Blocks)
	for i, b := range g.Blocks {
		if b.Depth != nil {
			left = min(left, *b.Depth-(len(g.Blocks)-1-i))
		}
	}
	return left
}

// Lapse says why the grant allows nothing at that time, or "".
func (g *Grant) Lapse(now time.Time) string {
	if expires := g.Expires(); !now.Before(expires) {
		return "the token expired at " + expires.UTC().Format(time.RFC3339)
	}
	if g.Narrowings() < 0 {
		return "the token was delegated more often than its depth allows"
	}
	return ""
}

// Refusal says why the grant does not allow m, or "". Each block must allow m
// by itself, so adding one can only take away.
func (g *Grant) Refusal(m *message.Message, now time.Time) string {
	why := g.Lapse(now)
	for i := 0; why == "" && i < len(g.Blocks); i++ {
		why = g.Blocks[i].refusal(m)
	}
	return why
}

// Shows reports whether a tool belongs in the lists that the holder gets.
func (g *Grant) Shows(peer, tool string) bool {
	return !slices.ContainsFunc(g.Blocks, func(b Block) bool { return !b.shows(peer, tool) })
}

// Delegate returns the caller that the holder is. It shares the flow of the
// caller that it acts for, and cannot choose another.
func (g *Grant) Delegate() message.Caller {
	text, _ := json.Marshal(g) // times are bounded when a token is read
	caller := message.Caller{Name: g.Caller, Flow: g.Caller, Grant: string(text)}
	if g.Flow != "" {
		caller.Flow += "/" + g.Flow
	}
	return caller
}

// GrantOf returns a delegate's grant, or nil for a caller in its own right.
func GrantOf(caller message.Caller) (*Grant, error) {
	if caller.Grant == "" {
		return nil, nil
	}
	g := new(Grant)
	if err := json.Unmarshal([]byte(caller.Grant), g); err != nil {
		return nil, fmt.Errorf("read the grant of caller %q: %w", caller.Name, err)
	}
	return g, nil
}
