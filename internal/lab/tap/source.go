package tap

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"crosswire/internal/lab/trial"
	"crosswire/internal/wire/model"
)

// A Source is where a tap gets its answers: from Replay if that is not nil,
// else from Script if that is not nil, else from the provider that Spec names.
type Source struct {
	Spec   model.Spec
	Script model.Model
	Replay []trial.Step             // of the trial as it was recorded
	Getenv func(name string) string // for the key and base URL; os.Getenv if nil
	Budget *Budget                  // a replay does not draw on it
	// Timeout limits each try of a call to a provider. 0 means ten minutes.
	Timeout time.Duration
}

// Check says what is missing to get answers, without making a request.
func (s Source) Check() error {
	_, err := s.provider()
	return err
}

// provider returns the way to the provider, or nothing if none is needed.
func (s Source) provider() (model.Options, error) {
	switch {
	case s.Replay != nil, s.Script != nil:
		return model.Options{}, nil
	case s.Spec.Provider == model.Scripted:
		return model.Options{}, fmt.Errorf("there is no model %q", s.Spec)
	}
	return model.Options{Getenv: s.Getenv}.Resolve(s.Spec)
}

// ErrBudget is the error for a run that has used up its model calls.
var ErrBudget = errors.New("the limit on model calls (--max-calls) is reached")

// A Budget limits the model calls of many taps. Nil sets no limit.
type Budget struct{ left atomic.Int64 }

// NewBudget returns a budget of n calls, or nil unless n is positive.
func NewBudget(n int) *Budget {
	if n <= 0 {
		return nil
	}
	b := new(Budget)
	b.left.Store(int64(n))
	return b
}

func (b *Budget) take() bool { return b == nil || b.left.Add(-1) >= 0 }
