package message

// A Loss is one thing that a bridge did not carry.
type Loss struct {
	Kind LossKind `json:"kind"`
	// Feature names the capability, state, fault or limit, as the hop's models do.
	Feature string `json:"feature"`
	Hop     string `json:"hop"` // as in "a2a@1.0>mcp@2026-07-28"
}

func (l Loss) String() string { return string(l.Kind) + ":" + l.Feature }

// LossKind is one of the ways in which a translation fails.
type LossKind string

// The kinds of loss.
const (
	CapabilityLoss      LossKind = "capability-loss"
	AuthorityDistortion LossKind = "authority-distortion"
	StateAliasing       LossKind = "state-aliasing"
	FaultMasking        LossKind = "fault-masking"
	AsynchronyMismatch  LossKind = "asynchrony-mismatch"
)

// LossKinds returns every kind.
func LossKinds() []LossKind {
	return []LossKind{CapabilityLoss, AuthorityDistortion, StateAliasing, FaultMasking, AsynchronyMismatch}
}
