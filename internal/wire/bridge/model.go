// Package bridge offers a peer of one protocol to callers of another, through a
// model of messages and tasks that all of them share.
//
//	caller → front → Bridge → back → the peer's own route → gate → peer
//
// A Back calls the gateway's own Route for its peer, in process and as the same
// caller, so every check applies to a bridged message once, in the form in which
// the peer gets it. The Bridge maps states and faults by its contract, takes out
// what the contract does not keep, and puts each loss before the gate.
//
// A protocol's adapter is a package below this one. Its Back names states and
// faults as its semantics.Model does, lists in Uses each feature that it met and the
// common model has no place for, and hands on the losses that a peer reports
// under LossesKey. It embeds a Keeper if its protocol has only calls. Its Front
// writes what a Bridge returns, with its Losses under LossesKey, and links to
// ContractPath. Both are registered in internal/server/bridges.go. What a
// contract keeps, an adapter must carry or refuse, and never drop.
//
// The package distrusts what peers say, the losses that they report included. It
// cannot know of a loss that an earlier hop did not report.
package bridge

import (
	"context"
	"io"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/wire/bridge/semantics"
)

// A Back calls one peer. Its errors should be *Fault values. It is safe for
// concurrent use, and is closed if it is an io.Closer.
type Back interface {
	// Describe may be asked by the anonymous caller.
	Describe(ctx context.Context, caller message.Caller) (Description, error)
	// Send starts or continues a task, and returns it whole once it has paused or
	// ended. Until then it gives each event to watch, which is not nil, one at a
	// time. Ending ctx ends the wait, and not the task.
	Send(ctx context.Context, caller message.Caller, req Request, watch Watcher) (Task, error)
	Get(ctx context.Context, caller message.Caller, task string) (Task, error)
	Cancel(ctx context.Context, caller message.Caller, task string) (Task, error)
}

// A Front serves a Bridge in one protocol, by the methods that its route asks for.
type Front interface {
	io.Closer
}

// A Route serves the requests of callers who are already authenticated.
type Route func(http.ResponseWriter, *http.Request, message.Caller)

// LocalOrigin starts the URL of a request to a Route. It is never dialled.
const LocalOrigin = "http://localhost"

// Client returns a client whose requests go to the route, in process, as caller.
func (route Route) Client(caller message.Caller) *http.Client {
	return transport.InProcess(func(w http.ResponseWriter, r *http.Request) { route(w, r, caller) })
}

// A Watcher takes a task's events. Its error ends the wait for the task.
type Watcher func(Event) error

// PartKind says which of a Part's fields holds its content.
type PartKind byte

// The kinds of part.
const (
	Text PartKind = iota
	Data
	Bytes
	Link
)

// A Part is one piece of content.
type Part struct {
	Kind  PartKind
	Text  string
	Data  jsontext.Value // as it was written
	Bytes []byte
	URL   string

	Name, MediaType string
	Metadata        jsontext.Value // an object, or nil
}

// A Request is a caller's message.
type Request struct {
	Parts    []Part
	Metadata jsontext.Value // an object, or nil
	Task     string         // the task that it continues, if any
	Context  string         // a back whose protocol has none ignores it
	Skill    string         // the Skill's ID, if the caller named one
	// Uses lists the features of the message that have no field here.
	Uses []semantics.Feature

	// Detach asks Send to return as soon as the task has an id.
	Detach bool
	// Blocking says that the caller knows the task only as a call in progress. It
	// is shown no running state, and the task is cancelled if it leaves.
	Blocking bool
	// Withdrawn is set by a Keeper, to tell a Step that its paused task was cancelled.
	Withdrawn bool
}

// An Artifact is one result of a task.
type Artifact struct {
	ID, Name, Description string
	Parts                 []Part
	Metadata              jsontext.Value
}

// A Task is a task at one moment. A peer's direct answer is one that has
// succeeded, and may have no ID.
type Task struct {
	ID, Context string
	// State is named by the peer's model in what a Back returns, and by the
	// caller's in what a Bridge returns.
	State string
	// Meaning is what the peer's state means. The Bridge sets it.
	Meaning   semantics.Meaning
	Status    []Part // news, a question, or the cause of a failure
	Stamp     string // if not empty, it tells this status from an earlier one like it
	Artifacts []Artifact
	Metadata  jsontext.Value

	Uses []semantics.Feature // as in Request
	// Losses are those of earlier hops, to which the Bridge adds its own.
	Losses []message.Loss
}

// An Event is news of a task that is still running. Its Task has no Artifacts.
type Event struct {
	Task
	// Chunk is an artifact, or with Append more parts for the one with its ID.
	// The task that Send returns holds these too.
	Chunk        *Artifact
	Append, Last bool
}

// A Description is what a peer says about itself.
type Description struct {
	Name, About, Version    string
	InputTypes, OutputTypes []string // media types
	Skills                  []Skill

	Uses   []semantics.Feature
	Losses []message.Loss
}

// A Skill is one thing that a peer offers: a skill, a tool or a method.
type Skill struct {
	ID, Name, About string
	Tags, Examples  []string
	// Input and Output are JSON Schemas. A skill with an Input takes its arguments
	// as a Data part; see Request.Arguments.
	Input, Output jsontext.Value
}
