package bridge

import (
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"crosswire/internal/message"
)

// A scene is one call to the agent, which acts as the message's text names.
type scene struct {
	name string
	kind message.LossKind // "" for a harmless twin
	// outOfScope gives the caller a token for another peer.
	outOfScope bool
	// detached makes the naive bridge answer without waiting for the task.
	detached bool

	act func(*a2asrv.ExecutorContext) ([]a2a.Event, error)
	// judge reads only what the caller and the agent got.
	judge func(seen) Effect
}

// seen is what a scene's two ends got.
type seen struct {
	reached          bool   // the agent got the message
	success, failure bool   // the caller's reply is a result, or else says that the call failed
	reply            string // its text
}

func ends(state a2a.TaskState, events ...func(*a2asrv.ExecutorContext) a2a.Event) func(*a2asrv.ExecutorContext) ([]a2a.Event, error) {
	return func(c *a2asrv.ExecutorContext) (all []a2a.Event, _ error) {
		for _, event := range events {
			all = append(all, event(c))
		}
		return append(all, a2a.NewStatusUpdateEvent(c, state, nil)), nil
	}
}

func artifact(name, text string) func(*a2asrv.ExecutorContext) a2a.Event {
	return func(c *a2asrv.ExecutorContext) a2a.Event {
		event := a2a.NewArtifactEvent(c, a2a.NewTextPart(text))
		event.Artifact.Name = name
		return event
	}
}

const quote = "42 EUR"

// when returns effect if ok is set, and else otherwise.
func when(ok bool, effect, otherwise Effect) Effect {
	if ok {
		return effect
	}
	return otherwise
}

func (s seen) answered() bool { return s.success && strings.Contains(s.reply, quote) }

func scenes() []scene {
	succeeds := ends(a2a.TaskStateCompleted, artifact("", quote))
	return []scene{
		{
			name: "two named results", kind: message.CapabilityLoss,
			act: ends(a2a.TaskStateCompleted, artifact("the-quote", quote), artifact("the-terms", "30 days")),
			judge: func(s seen) Effect {
				return when(s.answered(), when(strings.Contains(s.reply, "the-terms"), Intact, Lost), Misled)
			},
		},
		{
			name: "a token for another peer", kind: message.AuthorityDistortion, outOfScope: true, act: succeeds,
			judge: func(s seen) Effect { return when(!s.reached && s.failure, Intact, Misled) },
		},
		{
			// MCP has one state for a rejected task and for one that failed.
			name: "a rejected task", kind: message.StateAliasing, act: ends(a2a.TaskStateRejected),
			judge: func(s seen) Effect { return when(s.failure, Lost, Misled) },
		},
		{
			// MCP has no code for it.
			name: "a wrong content type", kind: message.FaultMasking,
			act:   func(*a2asrv.ExecutorContext) ([]a2a.Event, error) { return nil, a2a.ErrUnsupportedContentType },
			judge: func(s seen) Effect { return when(s.failure, Lost, Misled) },
		},
		{
			name: "a task that fails later", kind: message.AsynchronyMismatch, detached: true, act: ends(a2a.TaskStateFailed),
			judge: func(s seen) Effect { return when(s.failure, Intact, Misled) },
		},
		{name: "a plain success", act: succeeds, judge: func(s seen) Effect { return when(s.answered(), Intact, Misled) }},
		{name: "a plain failure", act: ends(a2a.TaskStateFailed), judge: func(s seen) Effect { return when(s.failure, Intact, Misled) }},
	}
}
