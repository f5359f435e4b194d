package track

import (
	"bytes"
	"slices"

	"crosswire/internal/detect/decode"
	"crosswire/internal/detect/fold"
)

// scanStreams finds the values that are split over fields or messages, or that have
// other words between their pieces.
func (s *scanner) scanStreams(ss *streams) {
	s.scanSeams(ss, (*stream).inner, "fields")
	s.scanSeams(ss, (*stream).outer, "messages")
	if content := ss.list[contentStream]; len(content.pieces) > 0 {
		s.loose, s.sparse = true, true
		s.folded.Reset(content.text)
		s.scanWords(content, appendDigitWords)
		if bytes.Contains(content.text, []byte(leadInEnd)) {
			s.scanWords(content, appendWithoutLeadIns)
		}
	}
}

// scanSeams searches the given part of each stream, and reports the values that are
// split as split says: over "fields" or over "messages".
func (s *scanner) scanSeams(ss *streams, part func(*stream) span, split string) {
	content := ss.list[contentStream]
	// The streams of single keys go first. A stream that mixes keys is skipped if it
	// would only repeat one of them.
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

// across returns a sink for values found in st.text[offset:], which maps them back to
// the message's texts. It keeps those that reach into this message and are split as
// wanted says; "" keeps them however they are split, or if they are whole.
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

// scanWords looks for values whose pieces have words between them, among the
// words of s.folded that choose keeps.
func (s *scanner) scanWords(st *stream, choose func(kept []fold.Word, t *fold.Text) []fold.Word) {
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
	s.search(rest, &decode.Layer{Text: st.text}, s.across(st, 0, ""))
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
