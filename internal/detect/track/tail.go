package track

import (
	"encoding/binary"
	"errors"
	"slices"

	"crosswire/internal/detect/decode"
)

// A tail holds the ends of the streams last sent to a receiver. It is a version byte
// and then, for each stream, a 4-byte id, a 2-byte length and the text, little-endian.
const (
	tailVersion     = 1
	longestTail     = 4096
	streamEndHeader = 6
)

// A streamEnd is the end of a stream, kept for the next message.
type streamEnd struct {
	id   uint32
	text []byte
}

func parseTail(tail []byte) ([]streamEnd, error) {
	if len(tail) == 0 {
		return nil, nil
	}
	unreadable := errors.New("the record of earlier messages is damaged or from a newer release")
	if tail[0] != tailVersion || len(tail) > longestTail {
		return nil, unreadable
	}
	var ends []streamEnd
	for tail = tail[1:]; len(tail) > 0; {
		if len(tail) < streamEndHeader {
			return nil, unreadable
		}
		end := streamEndHeader + int(binary.LittleEndian.Uint16(tail[4:]))
		if end > len(tail) {
			return nil, unreadable
		}
		ends, tail = append(ends, streamEnd{binary.LittleEndian.Uint32(tail), tail[streamEndHeader:end]}), tail[end:]
	}
	return ends, nil
}

func endOf(ends []streamEnd, id uint32) []byte {
	for _, end := range ends {
		if end.id == id {
			return end.text
		}
	}
	return nil
}

// after returns st's text, led by what earlier messages sent if it is short.
func (st *stream) after(earlier []byte) []byte {
	switch {
	case len(earlier) == 0 || len(st.text) >= edge:
		return st.text
	case len(st.text) == 0 || st.repeats(earlier):
		return earlier
	}
	return slices.Concat(earlier, []byte{decode.Seam}, st.text)
}

// tail keeps the ends of as many streams as fit: this message's content first,
// then its envelope, then the streams it did not touch.
func (ss *streams) tail(earlier []streamEnd) []byte {
	out := []byte{tailVersion}
	var kept []uint32
	keep := func(id uint32, text []byte) {
		text = text[max(len(text)-edge, 0):]
		if len(text) > 0 && len(out)+streamEndHeader+len(text) <= longestTail && !slices.Contains(kept, id) {
			kept = append(kept, id)
			out = binary.LittleEndian.AppendUint32(out, id)
			out = append(binary.LittleEndian.AppendUint16(out, uint16(len(text))), text...)
		}
	}
	for _, envelope := range []bool{false, true} {
		for _, st := range ss.list {
			if st.envelope == envelope && st.id != valueStream && st.id != nameStream {
				keep(st.id, st.after(endOf(earlier, st.id)))
			}
		}
	}
	for _, r := range earlier {
		if !slices.ContainsFunc(ss.list, func(st *stream) bool { return st.id == r.id }) {
			keep(r.id, r.text)
		}
	}
	return out
}
