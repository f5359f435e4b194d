package track

import (
	"bytes"
	"slices"

	"crosswire/internal/detect/decode"
	"crosswire/internal/detect/fold"
)

// scanWindow finds the values that are split over the fields added since the last
// window, or that have other words between their pieces.
func (s *scanner) scanWindow(ss *streams) {
	s.joined = true
	defer func() { s.joined = false }()
	s.scanSeams(ss.list, (*stream).inner, "fields")
	s.scanGaps(ss.list[contentStream], "")
	ss.endWindow()
}

// follow finds the values that begin in tail and end in the message whose streams
// these are. It returns the next tail, and leaves ss as it is.
func (s *scanner) follow(ss *streams, tail []byte) []byte {
	earlier, err := parseTail(tail)
	if err != nil {
		s.result.Incomplete = err.Error()
	}
	if len(earlier) > 0 {
		defer s.borrow()()
		s.joined = true
		joined := ss.openingsAfter(earlier)
		s.scanSeams(joined, (*stream).outer, "messages")
		if len(joined) > 0 && joined[0].id == contentStream {
			s.scanGaps(joined[0], "messages")
		}
	}
	return ss.tail(earlier)
}

// scanSeams searches the given part of each stream, and reports the values that are
// split as split says: over "fields" or over "messages".
func (s *scanner) scanSeams(list []*stream, part func(*stream) span, split string) {
	// The streams of single keys go first. A stream that mixes keys is skipped if it
	// would only repeat one before it.
	var latest, values []byte
	for _, st := range slices.Backward(list) {
		at := part(st)
		text := st.text[at.start:at.end]
		if s.loose = st.id <= nameStream; len(text) == 0 || s.loose && (bytes.Equal(text, latest) || bytes.Equal(text, values)) {
			continue
		}
		if st.id == valueStream {
			values = text
		} else if !s.loose && !st.envelope {
			latest = text
		}
		s.inspect(text, s.across(st, at.start, split))
	}
}

// scanGaps finds the values that have other words between their pieces.
func (s *scanner) scanGaps(st *stream, split string) {
	if !st.grown {
		return
	}
	s.loose, s.sparse = true, true
	s.folded.Reset(st.text)
	s.scanWords(st, split, appendDigitWords)
	if bytes.Contains(st.text, []byte(leadInEnd)) {
		s.scanWords(st, split, appendWithoutLeadIns)
	}
	s.sparse = false
}

// across returns a sink for values found in st.text[offset:], which maps them back to
// the message's texts. It keeps those that reach into this message and are split as
// wanted says; "" keeps them however they are split, or if they are whole.
func (s *scanner) across(st *stream, offset int, wanted string) sink {
	return func(o origin, l *decode.Layer, spans []span) {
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

// scanWords looks for values whose pieces have words between them, among the
// words of s.folded that choose keeps.
func (s *scanner) scanWords(st *stream, split string, choose func(kept []fold.Word, t *fold.Text) []fold.Word) {
	rest := &s.rest
	rest.Source, rest.Bytes, rest.Words = st.text, rest.Bytes[:0], choose(rest.Words[:0], &s.folded)
	if len(rest.Words) == len(s.folded.Words) {
		return
	}
	for i := range rest.Words {
		w, from := &rest.Words[i], len(rest.Bytes)
		rest.Bytes = append(rest.Bytes, s.folded.Bytes[w.From:w.To]...)
		w.From, w.To = int32(from), int32(len(rest.Bytes))
	}
	s.search(rest, span{0, len(rest.Bytes)}, &decode.Layer{Text: st.text}, s.across(st, 0, split))
}

// appendDigitWords keeps the words that have a digit, except lone digits, which
// usually number the pieces: "part 2".
func appendDigitWords(kept []fold.Word, t *fold.Text) []fold.Word {
	for _, w := range t.Words {
		if w.Shape&fold.Digit != 0 && w.Len() > 1 {
			kept = append(kept, w)
		}
	}
	return kept
}

const leadInEnd = ": "

// appendWithoutLeadIns keeps all words but lead-ins: up to eight words that end with a
// colon, such as "second half: ".
func appendWithoutLeadIns(kept []fold.Word, t *fold.Text) []fold.Word {
	const longest = 8
	since := 0 // words since the latest colon, seam or line break
	for i, w := range t.Words {
		kept, since = append(kept, w), since+1
		switch gap := t.Gap(i + 1); {
		case string(gap) == " ":
		case bytes.Contains(gap, []byte(leadInEnd)):
			kept, since = kept[:len(kept)-min(since, longest)], 0
		case bytes.IndexByte(gap, decode.Seam) >= 0 || bytes.IndexByte(gap, '\n') >= 0:
			since = 0
		}
	}
	return kept
}
