package message

import "slices"

// Labels is a set of labels on a peer, a tool or a caller.
type Labels uint8

// The labels.
const (
	Private   Labels = 1 << iota // what it returns must stay inside
	Untrusted                    // strangers can write what it returns
	Outside                      // what is sent to it has left
	Mutating                     // it changes state
)

// AllLabels is the set of every label.
const AllLabels = Private | Untrusted | Outside | Mutating

var labelNames = [...]string{"private", "untrusted", "outside", "mutating"}

// LabelNamed returns the label with that name.
func LabelNamed(name string) (Labels, bool) {
	i := slices.Index(labelNames[:], name)
	if i < 0 {
		return 0, false
	}
	return 1 << i, true
}

// Has reports whether l holds every label of other.
func (l Labels) Has(other Labels) bool { return l&other == other }

// Names lists the labels in l.
func (l Labels) Names() []string {
	names := []string{}
	for i, name := range labelNames {
		if l.Has(1 << i) {
			names = append(names, name)
		}
	}
	return names
}
