package message

import (
	"iter"
	"slices"

	"crosswire/internal/jsondoc"
)

// Content is everything that a message's receiver gets from its sender.
//
// The wire that decoded it says, through Framing and Role, what each leaf (key,
// string or number) of Body is for. They are functions and not lists, so that a
// large message costs nothing until a check asks, and so that they still hold
// after Body was edited. Both must depend only on the leaf and its position.
type Content struct {
	Body    jsondoc.Value
	Headers []Header // forwarded headers and query parameters, decoded
	// Framing reports whether a leaf is the protocol's own and carries nothing:
	// its fixed words, a small request id. Nil means that none is.
	Framing func(leaf jsondoc.Value) bool
	// Role gives the role of a leaf. Nil means that each is a Field.
	Role func(leaf jsondoc.Value) Role
	// Asked is, for a reply or a stream event, the Arguments of the call that it answers.
	// It is missing if the wire cannot tell, and is not sent with the message.
	Asked jsondoc.Value
}

// A Header is one forwarded header or query parameter.
type Header struct {
	Name, Value string
}

// A Role says what a part is for.
type Role byte

// The roles.
const (
	// Field is a key or a value of structured data, which may have to fit a
	// schema. It is the role of anything unknown.
	Field Role = iota
	// Prose is text for a model to read.
	Prose
	// Document is text in a format of its own, such as JSON, which a fence would break.
	Document
	// File is a file's bytes in base64.
	File
	// Handle is a name that the receiver must be able to use again, such as a
	// task's id, a cursor or a resource's URI.
	Handle
)

// A Part is a leaf of a message that carries something of its sender's. Its
// labels and its call are those of the message.
type Part struct {
	jsondoc.Value
	Role Role
}

// RoleOf returns the role of a leaf of c's Body.
func (c Content) RoleOf(leaf jsondoc.Value) Role {
	if c.Role == nil {
		return Field
	}
	return c.Role(leaf)
}

// IsFraming reports whether a leaf of c's Body is the protocol's own.
func (c Content) IsFraming(leaf jsondoc.Value) bool { return c.Framing != nil && c.Framing(leaf) }

// Parts yields the parts at or below within, which is c's Body or lies in it.
func (c Content) Parts(within jsondoc.Value) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		for leaf := range within.Leaves() {
			if !c.IsFraming(leaf) && !yield(Part{leaf, c.RoleOf(leaf)}) {
				return
			}
		}
	}
}

// Under reports whether v, or anything that holds it, stands under one of the
// keys. A wire's Role uses it to tell the protocol's places from a sender's data.
func Under(v jsondoc.Value, keys ...string) bool {
	for ; v.Exists(); v = v.Parent() {
		if slices.ContainsFunc(keys, v.Key().Is) {
			return true
		}
	}
	return false
}
