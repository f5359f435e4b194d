package semantics

// A Meaning is what a state says, whatever a protocol calls it.
type Meaning string

// The meanings.
const (
	Queued     Meaning = "queued"
	Working    Meaning = "working"
	Stopping   Meaning = "stopping"
	Unknown    Meaning = "unknown"
	NeedsInput Meaning = "needs-input"
	NeedsAuth  Meaning = "needs-auth"
	Succeeded  Meaning = "succeeded"
	Failed     Meaning = "failed"  // the work was tried, and went wrong
	Errored    Meaning = "errored" // the request ended in a protocol error
	Rejected   Meaning = "rejected"
	Cancelled  Meaning = "cancelled"
)

// A Phase is what a caller does about a state: it waits, answers, uses the
// result, or gives up.
type Phase string

// The phases.
const (
	Running Phase = "running"
	Paused  Phase = "paused"
	Success Phase = "success"
	Failure Phase = "failure"
)

// Phase returns the phase of a meaning.
func (m Meaning) Phase() Phase {
	switch m {
	case Queued, Working, Stopping, Unknown:
		return Running
	case NeedsInput, NeedsAuth:
		return Paused
	case Succeeded:
		return Success
	}
	return Failure
}

// Terminal reports whether a task in this phase has ended.
func (p Phase) Terminal() bool { return p == Success || p == Failure }

// nearest lists the meanings that may stand for m, best first. None is of another phase.
func (m Meaning) nearest() []Meaning {
	return append([]Meaning{m}, map[Phase][]Meaning{Running: {Working}, Paused: {NeedsInput}, Failure: {Failed, Errored}}[m.Phase()]...)
}

// A Cause is what a fault says, whatever a protocol calls it.
type Cause string

// The causes.
const (
	Internal          Cause = "internal"
	InvalidInput      Cause = "invalid-input"
	NotFound          Cause = "not-found"
	NoSuchMethod      Cause = "no-such-method"
	Unsupported       Cause = "unsupported"
	NotCancelable     Cause = "not-cancelable"
	NoPush            Cause = "no-push"
	WrongContentType  Cause = "wrong-content-type"
	NoExtendedCard    Cause = "no-extended-card"
	MissingCapability Cause = "missing-capability"
	WrongVersion      Cause = "wrong-version"
	BadReply          Cause = "bad-reply"
	Unauthenticated   Cause = "unauthenticated"
	Forbidden         Cause = "forbidden"
	RateLimited       Cause = "rate-limited"
	Conflict          Cause = "conflict"
	Unavailable       Cause = "unavailable"
)

func (c Cause) broader() Cause {
	switch c {
	case NotCancelable, NoPush, NoExtendedCard, MissingCapability, WrongVersion:
		return Unsupported
	case Unsupported, WrongContentType, NotFound, NoSuchMethod, Conflict:
		return InvalidInput
	}
	return Internal
}

// A Feature is something that a protocol can carry besides text and a state.
type Feature string

// The features. Features says what each is.
const (
	FileBytes          Feature = "file-bytes"
	FileLinks          Feature = "file-links"
	StructuredData     Feature = "structured-data"
	Metadata           Feature = "metadata"
	Artifacts          Feature = "artifacts"
	Chunks             Feature = "chunks"
	History            Feature = "history"
	Citations          Feature = "citations"
	Messages           Feature = "messages"
	GenericEvents      Feature = "generic-events"
	StatusUpdates      Feature = "status-updates"
	NumericProgress    Feature = "numeric-progress"
	Schemas            Feature = "schemas"
	Annotations        Feature = "annotations"
	PromptsResources   Feature = "prompts-resources"
	SamplingRoots      Feature = "sampling-roots"
	HumanAuthorization Feature = "human-authorization"
	Context            Feature = "context"
	TaskReferences     Feature = "task-references"
	Extensions         Feature = "extensions"
	TaskListing        Feature = "task-listing"
	Push               Feature = "push"
	Cancel             Feature = "cancel"
)

// What an adapter may leave out, whichever two protocols it joins. No model has these.
const (
	// UndefinedMembers are members that their protocol does not define, in a place that has no metadata.
	UndefinedMembers Feature = "undefined-members"
	// Details are members that describe a peer and have no place in a bridge, such as an icon.
	Details Feature = "details"
)

// A FeatureInfo says who uses a feature.
type FeatureInfo struct {
	Feature
	ByPeer, ByCaller bool
	Timing           bool // its loss changes when something is seen, or whether work stops
	About            string
}

// Features describes every feature.
func Features() []FeatureInfo {
	return []FeatureInfo{
		{FileBytes, true, true, false, "a file's bytes"},
		{FileLinks, true, true, false, "a file by its URL"},
		{StructuredData, true, true, false, "JSON that is not text"},
		{Metadata, true, true, false, "free metadata on a message or a part"},
		{Artifacts, true, false, false, "several named results, each of several parts"},
		{Chunks, true, false, true, "a result that arrives in pieces"},
		{History, true, false, false, "a task's earlier messages"},
		{Citations, true, true, false, "citations and trajectories"},
		{Messages, true, true, false, "several messages in one input or output"},
		{GenericEvents, true, false, false, "events of the agent's own kind"},
		{StatusUpdates, true, false, true, "news while the task runs"},
		{NumericProgress, true, false, false, "progress as a number"},
		{Schemas, true, false, false, "schemas of input and output"},
		{Annotations, true, false, false, "hints on what a tool changes"},
		{PromptsResources, true, false, false, "prompts and resources"},
		{SamplingRoots, true, false, false, "questions for the client's model or its roots"},
		{HumanAuthorization, true, false, false, "a flag that a person must agree"},
		{Context, false, true, false, "a conversation that spans tasks"},
		{TaskReferences, false, true, false, "references to other tasks"},
		{Extensions, false, true, false, "protocol extensions"},
		{TaskListing, false, true, false, "a list of one's tasks"},
		{Push, false, true, true, "webhooks"},
		{Cancel, false, true, true, "stopping a task"},
	}
}

// A Limit is one way in which a credential restricts its holder.
type Limit string

// The limits.
const (
	Audience  Limit = "audience"  // which peer
	Operation Limit = "operation" // which method, tool or skill
	Arguments Limit = "arguments"
	Task      Limit = "task"
	Expiry    Limit = "expiry"
	Depth     Limit = "depth" // of delegation
)

// Limits returns every limit. A capability token has them all, on any protocol.
func Limits() []Limit { return []Limit{Audience, Operation, Arguments, Task, Expiry, Depth} }
