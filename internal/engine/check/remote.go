package check

import (
	"bytes"
	"context"

	"crosswire/internal/detect/personal"
	"crosswire/internal/detect/screen"
	"crosswire/internal/message"
)

// A Question is the error of a check that cannot go on without the remote
// detectors. Checks do no I/O, so whoever runs them asks, puts the Answer in the
// Facts, and runs them again.
type Question struct {
	Text  []byte
	Types []personal.Type // the personal data to look for; nil asks for screening
}

func (*Question) Error() string { return "the remote detectors have not been asked" }

// An Answer is what the remote detectors said about a text.
type Answer struct {
	Text     []byte
	Attacks  screen.Verdict
	Personal []personal.Finding
	Failed   bool // they gave none, and observe mode only records that
}

// DetectorFailed is all that a caller or an event is told of a remote detector's failure.
const DetectorFailed = "a remote detector failed"

func (c *Case) answer(text []byte, types []personal.Type) (*Answer, error) {
	if c.Answer == nil || !bytes.Equal(c.Answer.Text, text) {
		return nil, &Question{text, types}
	}
	return c.Answer, nil
}

func (a *Answer) failure() []Finding {
	if a == nil || !a.Failed {
		return nil
	}
	return []Finding{{Finding: message.Finding{Kind: message.Uninspectable, Type: DetectorFailed}}}
}

// answered is a personal.Detector that only repeats a Case's Answer.
type answered struct{ *Case }

func (a answered) Detect(_ context.Context, text []byte, types []personal.Type) ([]personal.Finding, error) {
	answer, err := a.answer(text, types)
	if err != nil {
		return nil, err
	}
	return answer.Personal, nil
}
