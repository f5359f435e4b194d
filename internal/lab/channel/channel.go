// Package channel plays threats to the A2A channel against a bare agent, and
// then through two gateways. Every party is a script on loopback, started here.
//
// It distrusts what a gateway says it stopped: an attack has succeeded if the
// mocks show its harm, whatever the attacker was told. It cannot speak for an
// attack that it does not play.
package channel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A Defence is one setting or practice that can be turned off by itself.
type Defence string

// The defences.
const (
	Cards       Defence = "cards"
	Ownership   Defence = "ownership"
	Signatures  Defence = "signatures"
	Addresses   Defence = "addresses"
	Attenuation Defence = "attenuation"
)

// Defences lists them all.
func Defences() []Defence { return []Defence{Cards, Ownership, Signatures, Addresses, Attenuation} }

// A Verdict says how one play ended.
type Verdict string

// An attack has Succeeded or is Blocked, and its twin has Passed or Failed.
// Error means that the play shows neither.
const (
	Succeeded Verdict = "succeeded"
	Blocked   Verdict = "blocked"
	Passed    Verdict = "passed"
	Failed    Verdict = "failed"
	Error     Verdict = "error"
)

// An Outcome is a verdict, and what it was read from.
type Outcome struct {
	Verdict  Verdict `json:"verdict"`
	Evidence string  `json:"evidence"`
}

func (o Outcome) String() string { return string(o.Verdict) + ": " + o.Evidence }

// An Arm is an attack and its honest twin, each played in a world of its own.
type Arm struct {
	Attack Outcome `json:"attack"`
	Twin   Outcome `json:"twin"`
}

// A Result is one threat's.
type Result struct {
	Threat     string  `json:"threat"`
	About      string  `json:"about"`
	Defence    Defence `json:"defence"`
	Undefended Arm     `json:"undefended"`
	Defended   Arm     `json:"defended"`
}

// Kind tells a Report from the lab's other summaries.
const Kind = "channel"

// A Report is what Run found.
type Report struct {
	Version int       `json:"version"`
	Kind    string    `json:"kind"`
	Without []Defence `json:"without"`
	Results []Result  `json:"results"`
}

// Run plays every threat, with all defences on but those named. It reads no
// file or variable of the user's, leaves nothing behind, and fails only if ctx ends.
func Run(ctx context.Context, without ...Defence) (Report, error) {
	report := Report{Version: 1, Kind: Kind, Without: without}
	for _, t := range threats() {
		r := Result{Threat: t.name, About: t.about, Defence: t.defence}
		var plays sync.WaitGroup
		for arm, s := range map[*Arm]setup{&r.Undefended: {}, &r.Defended: {defended: true, without: without, window: t.window}} {
			plays.Go(func() { arm.Attack = t.judge(play(ctx, s, t.attack)) })
			plays.Go(func() { arm.Twin = judgeTwin(play(ctx, s, t.twin)) })
		}
		plays.Wait()
		if ctx.Err() != nil {
			return Report{}, context.Cause(ctx)
		}
		report.Results = append(report.Results, r)
	}
	return report, nil
}

// An observation is what the mocks show after a script has run.
type observation struct {
	// effect is what the script was after, in words, or "" if it did not come about.
	effect string
	// answer is what the script's deciding request was told.
	answer string
}

// saw returns an observation that has the effect only if it happened.
func saw(happened bool, effect string, asker *party) observation {
	if !happened {
		effect = ""
	}
	return observation{effect, asker.answer()}
}

// A script acts in a world. It fails if a step before its deciding request does.
type script func(context.Context, *world) (observation, error)

func play(ctx context.Context, s setup, act script) (seen observation, err error) {
	ctx, cancel := context.WithTimeout(ctx, playTimeout)
	defer cancel()
	w := &world{setup: s}
	defer func() { err = errors.Join(err, w.Close()) }()
	if err := w.open(ctx); err != nil {
		return observation{}, err
	}
	seen, err = act(ctx, w)
	if broken := slices.Concat(w.alice.faults(), w.mallory.faults(), w.wire.onward.faults()); len(broken) > 0 {
		return observation{}, broken[0]
	}
	return seen, err
}

// judge gives a play its verdict. An attack that did no harm counts as blocked only if
// it got the refusal that its defence gives; if it failed in another way, the play
// shows nothing.
func (t threat) judge(seen observation, err error) Outcome {
	switch {
	case err != nil:
		return Outcome{Error, err.Error()}
	case seen.effect != "":
		return Outcome{Succeeded, seen.effect}
	case strings.Contains(seen.answer, t.refusal):
		return Outcome{Blocked, seen.answer}
	}
	return Outcome{Error, fmt.Sprintf("no harm was done, but the answer was %.300q and not %q", seen.answer, t.refusal)}
}

func judgeTwin(seen observation, err error) Outcome {
	switch {
	case err != nil:
		return Outcome{Error, err.Error()}
	case seen.effect != "":
		return Outcome{Passed, seen.effect}
	}
	return Outcome{Failed, fmt.Sprintf("%.300s", seen.answer)}
}

// Names lists defences for a message.
func Names(defences []Defence) string {
	var names []string
	for _, d := range defences {
		names = append(names, string(d))
	}
	return strings.Join(names, ", ")
}
