package guard

import (
	"cmp"
	"slices"

	"crosswire/internal/detect/invisible"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// A masking is how a finding can be taken out of its message.
type masking byte

const (
	cannotMask    masking = iota
	maskSpan              // replace a part of the leaf's text
	maskRemove            // remove the value
	maskInvisible         // strip the leaf's invisible characters
	maskDelimit           // fence off all prose
)

const (
	maskText    = "[masked]"
	keysCollide = "masking would give two of its keys the same name"
)

// A rewrite is all that happens to one leaf's text.
type rewrite struct {
	spans          [][2]int
	strip, delimit bool
}

// applyMasks edits the body as the rules asked. The edited body is what leaves,
// so it is searched again.
func (in *Inspection) applyMasks() {
	edits, reshaped := in.edits()
	if len(edits) == 0 {
		return
	}
	body, err := in.m.Body.With(edits...)
	if err != nil {
		in.Action, in.Reason = message.Deny, keysCollide
		return
	}
	in.Body = body
	if !reshaped {
		return
	}
	edited, known := in.content, len(in.findings)
	edited.Body = body
	in.nextTail = nil
	in.checkLeaks(edited, nil)
	for _, f := range in.findings[known:] {
		// What a rule allowed, or held for a person, is rightly still there.
		if d := in.judge(&f); d.Action == message.Mask || d.Action == message.Deny {
			in.Decision = Decision{message.Deny, d.Rule, d.Reason + ", and masking does not remove it"}
		}
	}
	in.findings = in.findings[:known]
}

// edits also reports whether they change text that is searched for leaks.
func (in *Inspection) edits() (edits []jsondoc.Edit, reshaped bool) {
	rewrites := map[jsondoc.Value]*rewrite{}
	of := func(leaf jsondoc.Value) *rewrite {
		if rewrites[leaf] == nil {
			rewrites[leaf] = new(rewrite)
		}
		return rewrites[leaf]
	}
	for _, f := range in.findings {
		if f.Action != message.Mask || in.policy.observe && f.Kind != message.BeyondToken {
			continue
		}
		switch f.mask {
		case maskRemove:
			edits = append(edits, jsondoc.Remove(f.leaf))
		case maskSpan:
			of(f.leaf).spans = append(of(f.leaf).spans, f.span)
		case maskInvisible:
			of(f.leaf).strip = true
		case maskDelimit:
			for leaf := range in.m.Body.Leaves() {
				if isProse(leaf) {
					of(leaf).delimit = true
				}
			}
		}
	}
	for leaf, r := range rewrites {
		text := blot(leaf.Text(), r.spans)
		if r.strip {
			text, _ = invisible.Strip(text)
		}
		if r.delimit {
			text = in.delimit(text)
		}
		edits = append(edits, jsondoc.Replace(leaf, jsondoc.Quote(text)))
	}
	return edits, len(rewrites) > 0
}

// blot replaces each run of overlapping spans with maskText.
func blot(text []byte, spans [][2]int) []byte {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
	var out []byte
	done := 0
	for i, span := range spans {
		if i == 0 || span[0] > done {
			out = append(append(out, text[done:span[0]]...), maskText...)
		}
		if done = max(done, span[1]); span[1] < 0 {
			done = len(text)
		}
	}
	return append(out, text[done:]...)
}
