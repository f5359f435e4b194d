package guard

import (
	"bytes"
	"context"
	"slices"

	"crosswire/internal/detect/screen"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// checkAttacks screens what a caller asks of a peer that has screen set.
func (in *Inspection) checkAttacks(ctx context.Context) error {
	if peer, _ := in.policy.peer(in.m.Peer); !peer.Screen || in.m.Direction != message.Request {
		return nil
	}
	offline := screen.Offline{MaxBytes: in.policy.config.Limits.ScreenBytes}
	known := len(in.findings)
	report := func(leaf jsondoc.Value, v screen.Verdict) {
		for _, f := range v.Findings {
			in.report(finding{Finding: message.Finding{Kind: message.Attack, Type: string(f.Family), Encoding: f.Encoding}, leaf: leaf})
		}
	}
	var texts, parts [][]byte
	for leaf := range in.m.Arguments.Leaves() {
		switch {
		case leaf.Kind() == jsondoc.Number || in.content.Framing != nil && in.content.Framing(leaf):
		case leaf.IsKey(): // as it is written, since a key can be an operator: {"$ne":
			report(leaf, offline.Check(slices.Concat([]byte("{"), leaf.Raw(), []byte(":"))))
		case !isHandle(leaf):
			report(leaf, offline.Check(leaf.Text()))
			if texts = append(texts, leaf.Text()); isProse(leaf) {
				parts = append(parts, leaf.Text())
			}
		}
	}
	if len(parts) > 1 && len(in.findings) == known { // an agent reads a message's parts as one text
		report(jsondoc.Value{}, offline.Check(bytes.Join(parts, nil)))
		report(jsondoc.Value{}, offline.Check(bytes.Join(parts, []byte(" "))))
	}
	if remote := in.policy.screener; remote != nil && len(in.findings) == known {
		v, err := remote.Screen(ctx, bytes.Join(texts, []byte("\n")))
		report(jsondoc.Value{}, v)
		return in.detectorFailed(err)
	}
	return nil
}

// detectorFailed stops a message that a remote detector could not judge. Observe
// mode only records that.
func (in *Inspection) detectorFailed(err error) error {
	switch {
	case err == nil:
		return nil
	case in.policy.observe:
		in.report(finding{Finding: message.Finding{Kind: message.Uninspectable, Type: DetectorFailed}})
		return nil
	}
	return &DetectorError{err}
}

// DetectorFailed is all that a caller is told of a DetectorError.
const DetectorFailed = "a remote detector failed"

// A DetectorError is the failure of a remote detector.
type DetectorError struct{ error }
