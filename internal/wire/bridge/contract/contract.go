// Package contract says what a bridge keeps and loses, checks such a claim on
// the protocols' models, and watches a bridge's output for what it did not declare.
//
// It distrusts contract files and traces. A check shows that a contract is
// sound, not that some other program keeps to it.
package contract

import (
	"cmp"
	"fmt"
	"slices"

	"crosswire/internal/message"
	"crosswire/internal/wire/bridge/semantics"
)

// Version is the format of a contract.
const Version = 1

// A Contract describes a bridge that offers a peer of the protocol From to
// callers of the protocol To.
type Contract struct {
	Version int    `json:"version"`
	From    string `json:"from"`
	To      string `json:"to"`
	// SharedTasks is set if the bridge does not keep two tasks of one peer apart.
	SharedTasks bool `json:"shared_tasks"`
	// Records is set if each message names the losses that it suffered.
	Records bool `json:"records_losses"`

	States map[string]string            `json:"states"` // each of From's, to one of To's or Refuse
	Faults map[string]string            `json:"faults"` // each of From's, to one of To's or AsSuccess
	Scopes map[semantics.Limit]Handling `json:"scopes"`
	Keeps  []semantics.Feature          `json:"keeps"`
	Losses []Declared                   `json:"losses"`

	from, to *semantics.Model
}

const (
	// Refuse stands for a state that the bridge does not show. It answers with an
	// error which says that the task has not ended.
	Refuse = "refuse"
	// AsSuccess stands for a fault that the caller sees as a result.
	AsSuccess = "success"
)

// Handling is what a bridge does with one limit on a caller's authority.
type Handling string

// The handlings.
const (
	Carried  Handling = "carried"  // to the peer, in its credential
	Enforced Handling = "enforced" // by the bridge
	Refused  Handling = "refused"  // a caller with this limit is turned away
	Dropped  Handling = "dropped"
)

// A Declared loss is one that a contract admits.
type Declared struct {
	message.Loss
	// Of is set in a chain, where an earlier hop renamed the state or fault:
	// it is the name that the chain's first protocol has for it.
	Of string `json:"of,omitempty"`
}

func (d Declared) subject() string { return cmp.Or(d.Of, d.Feature) }

// Models returns the models of the peer's protocol and of the caller's.
func (c *Contract) Models() (from, to *semantics.Model) { return c.from, c.to }

func (c *Contract) hop() string { return c.From + ">" + c.To }

// Between returns the contract of Crosswire's own bridge. It follows from the
// two models, by the same Show and Raise that the bridge runs on.
func Between(from, to *semantics.Model) *Contract {
	c := &Contract{
		Version: Version, From: from.Name(), To: to.Name(), Records: true, from: from, to: to,
		States: map[string]string{}, Faults: map[string]string{}, Scopes: map[semantics.Limit]Handling{},
	}
	for _, s := range from.States {
		c.States[s.Name] = Refuse
		if shown, ok := to.Show(s.Meaning); ok {
			c.States[s.Name] = shown.Name
		}
	}
	for _, f := range from.Faults {
		c.Faults[f.Name] = to.Raise(f.Cause).Name
	}
	for _, limit := range semantics.Limits() {
		c.Scopes[limit] = Enforced
	}
	for _, f := range semantics.Features() {
		if from.Has(f.Feature) && to.Has(f.Feature) {
			c.Keeps = append(c.Keeps, f.Feature)
		}
	}
	for _, finding := range c.losses() {
		c.Losses = append(c.Losses, Declared{Loss: message.Loss{Kind: finding.Kind, Feature: finding.Feature, Hop: c.hop()}})
	}
	if from.Protocol == to.Protocol {
		return c // a relay joins these, and passes on every member
	}
	for _, f := range []semantics.Feature{semantics.UndefinedMembers, semantics.Details} {
		c.Losses = append(c.Losses, Declared{Loss: message.Loss{Kind: message.CapabilityLoss, Feature: string(f), Hop: c.hop()}})
	}
	return c
}

// StateLoss returns what is lost when the peer's task is in that state, if anything is.
func (c *Contract) StateLoss(state string) []message.Loss {
	return c.declared(state, message.StateAliasing)
}

// FaultLoss returns what is lost when the peer raises that fault, if anything is.
func (c *Contract) FaultLoss(fault string) []message.Loss {
	return c.declared(fault, message.FaultMasking)
}

// FeatureLoss returns what is lost of a message that uses those features.
func (c *Contract) FeatureLoss(used ...semantics.Feature) (lost []message.Loss) {
	for _, f := range slices.Compact(slices.Sorted(slices.Values(used))) {
		lost = append(lost, c.declared(string(f), message.CapabilityLoss, message.AsynchronyMismatch)...)
	}
	return lost
}

func (c *Contract) declared(subject string, kinds ...message.LossKind) (lost []message.Loss) {
	for _, d := range c.Losses {
		if d.subject() == subject && slices.Contains(kinds, d.Kind) {
			lost = append(lost, d.Loss)
		}
	}
	return lost
}

// Compose returns the contract of two bridges in a row: far is next to the peer, and
// near is next to the callers. Each loss keeps the hop on which it happens.
func Compose(far, near *Contract) (*Contract, error) {
	if far.To != near.From {
		return nil, fmt.Errorf("one bridge ends in %s and the next starts from %s", far.To, near.From)
	}
	c := &Contract{
		Version: Version, From: far.From, To: near.To, from: far.from, to: near.to,
		SharedTasks: far.SharedTasks || near.SharedTasks, Records: far.Records && near.Records,
		States: map[string]string{}, Faults: map[string]string{}, Scopes: map[semantics.Limit]Handling{},
	}
	// follow maps one name over both hops, and takes over what each loses of it.
	follow := func(name string, kind message.LossKind, first, second map[string]string, stop string) string {
		for _, loss := range far.declared(name, kind) {
			c.adopt(loss, name)
		}
		if first[name] == stop {
			return stop
		}
		for _, loss := range near.declared(first[name], kind) {
			c.adopt(loss, name)
		}
		return second[first[name]]
	}
	for _, s := range c.from.States {
		c.States[s.Name] = follow(s.Name, message.StateAliasing, far.States, near.States, Refuse)
	}
	for _, f := range c.from.Faults {
		c.Faults[f.Name] = follow(f.Name, message.FaultMasking, far.Faults, near.Faults, AsSuccess)
	}
	for _, limit := range semantics.Limits() {
		if c.Scopes[limit] = near.Scopes[limit]; near.Scopes[limit] == Carried {
			c.Scopes[limit] = far.Scopes[limit]
		}
	}
	for _, f := range semantics.Features() {
		c.composeFeature(f, far, near)
	}
	return c, nil
}

func (c *Contract) adopt(loss message.Loss, subject string) {
	d := Declared{Loss: loss}
	if subject != loss.Feature {
		d.Of = subject
	}
	if !slices.Contains(c.Losses, d) {
		c.Losses = append(c.Losses, d)
	}
}

// composeFeature records the loss of f against the first hop that drops it, counted
// from the side that uses f.
func (c *Contract) composeFeature(f semantics.FeatureInfo, far, near *Contract) {
	if slices.Contains(far.Keeps, f.Feature) && slices.Contains(near.Keeps, f.Feature) {
		c.Keeps = append(c.Keeps, f.Feature)
		return
	}
	blame := func(first, second *Contract) {
		if slices.Contains(first.Keeps, f.Feature) {
			first = second
		}
		for _, loss := range first.FeatureLoss(f.Feature) {
			c.adopt(loss, loss.Feature)
		}
	}
	if f.ByPeer && c.from.Has(f.Feature) {
		blame(far, near)
	}
	if f.ByCaller && c.to.Has(f.Feature) {
		blame(near, far)
	}
}
