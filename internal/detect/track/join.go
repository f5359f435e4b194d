package track

import (
	"bytes"
	"slices"

	"crosswire/internal/detect/decode"
	"crosswire/internal/detect/fold"
)

func (s *scanner) scanStreams(ss *streams) {
	s.scanSeams(ss, (*stream).inner, "fields")
	s.scanSeams(ss, (*stream).outer, "messages")
	if content := ss.list[contentStream]; len(content.pieces) > 0 {
		s.loose = true
		s.scanWithout(content, hasNoDigits)
		s.scanWithout(content, isLeadIn)
	}
}

// scanSeams looks in one part of each stream for values that are split one way.
func (s *scanner) scanSeams(ss *streams, part func(*stream) span, split string) {
	content := ss.list[contentStream]
	// Streams of one key go first: what they find, the looser ones need not repeat.
	var latest []byte
	for _, st := range slices.Backward(ss.list) {
		at := part(st)
		text := st.text[at.start:at.end]
		if len(text) == 0 || st.id == valueStream && len(st.pieces) == len(content.pieces) || st == content && bytes.Equal(text, latest) {
			continue
		}
		if s.loose = st.id <= nameStream; !s.loose && !st.envelope {
			latest = text
		}
		s.inspect(text, s.across(st, at.start, split))
	}
}

// across reports the values in st.text[offset:] that end in this message and are
// split in the way wanted, or in any way or none if that is "".
func (s *scanner) across(st *stream, offset int, wanted string) sink {
	return func(o *origin, l *decode.Layer, spans []span) {
		for i, at := range spans {
			spans[i] = span{offset + at.start, offset + at.end}
		}
		whole := span{min(spans[0].start, spans[len(spans)-1].start), max(spans[0].end, spans[len(spans)-1].end)}
		pieces, split := st.within(whole), ""
		switch {
		case len(pieces) == 0:
			return
		case whole.start < st.earlier:
			split = "messages"
		case pieces[0].place != pieces[len(pieces)-1].place:
			split = "fields"
		}
		if wanted != "" && split != wanted {
			return
		}
		for _, at := range spans {
			for _, p := range st.within(at) {
				shift := p.offset - p.start
				s.report(o, p.place, span{max(at.start, p.start) + shift, min(at.end, p.end) + shift}, l.Encoding, split)
			}
		}
	}
}

// scanWithout looks for values whose pieces have words between them, by leaving
// out the words that skip chooses.
func (s *scanner) scanWithout(st *stream, skip func(t *fold.Text, i int) bool) {
	s.folded.Reset(st.text)
	rest := fold.Text{Source: st.text}
	for i, w := range s.folded.Words {
		if !skip(&s.folded, i) {
			w.From, w.To = int32(len(rest.Bytes)), int32(len(rest.Bytes)+w.Len())
			rest.Bytes, rest.Words = append(rest.Bytes, s.folded.Word(i)...), append(rest.Words, w)
		}
	}
	if len(rest.Words) < len(s.folded.Words) {
		s.sparse = true
		s.search(&rest, &decode.Layer{Text: st.text}, s.across(st, 0, ""))
		s.sparse = false
	}
}

// hasNoDigits also skips lone digits, which number the pieces: "part 2".
func hasNoDigits(t *fold.Text, i int) bool {
	return t.Words[i].Shape&fold.Digit == 0 || t.Words[i].Len() == 1
}

// isLeadIn reports whether word i is among a few that a colon ends: "second half: ".
func isLeadIn(t *fold.Text, i int) bool {
	const longest = 8
	for next := i + 1; next <= min(i+longest, len(t.Words)); next++ {
		if gap := t.Gap(next); bytes.Contains(gap, []byte(": ")) {
			return true
		} else if bytes.IndexByte(gap, decode.Seam) >= 0 || bytes.IndexByte(gap, '\n') >= 0 {
			return false
		}
	}
	return false
}
