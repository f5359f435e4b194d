package decode

import "bytes"

// A Layer is a text, or one reading of another Layer.
type Layer struct {
	Text []byte
	// Encoding names the steps that led here, outermost first, as in
	// "base64+hex". It is empty for the text itself.
	Encoding string
	// Reversed is set if this layer is its parent read backwards.
	Reversed bool
	// Turned is set if it is its parent read backwards or under ROT13.
	Turned bool

	plain    []span // see Plain
	repeated []span // the parts of Text whose turned readings those of the parent include
	parent   *Layer
	at       positions // where each byte of Text, and its end, lies in the parent; empty if offsets are the same
	escaped  bool      // Text is the parent's with its escapes undone
	abridged bool      // Text is the parent's with some parts left out
	isPiece  bool      // Text is only part of what was decompressed
	packed   bool      // Text was decompressed: at holds only the start and end of the compressed data
}

// Span returns the part of the outermost text that Text[start:end] came from.
// The span must not be empty.
func (l *Layer) Span(start, end int) (int, int) {
	for ; l.parent != nil; l = l.parent {
		start, end = l.inParent(start, end)
	}
	return start, end
}

func (l *Layer) inParent(start, end int) (int, int) {
	switch size := len(l.parent.Text); {
	case l.Reversed:
		return size - end, size - start
	case l.packed:
		return l.at.get(0).floor(), l.at.get(1).ceil()
	case l.at.len() > 0:
		// The two may be out of order where they lie in different alignments of one run.
		first, last := l.at.get(start).floor(), l.at.get(end-1).floor()
		start, end = min(first, last, size-1), min(max(l.at.get(end).ceil(), first+1, last+1), size)
		if l.escaped && last+1 < end { // a terminal code that was dropped after the span is no part of it
			if at := bytes.IndexByte(l.parent.Text[last+1:end], Esc); at >= 0 {
				end = last + 1 + at
			}
		}
	}
	return start, end
}

// copied reports whether Text[start:end] stands unchanged in the parent.
func (l *Layer) copied(start, end int) bool {
	return l.escaped && l.at.get(end)-l.at.get(start) == whole(end-start)
}

// depth counts the encodings around Text[start:end]. Escapes elsewhere in a text
// make a layer of all of it, but are not around this part.
func (l *Layer) depth(start, end int) (n int) {
	for ; l.parent != nil; l = l.parent {
		if l.at.len() > 0 && !l.abridged && !l.copied(start, end) {
			n++
		}
		start, end = l.inParent(start, end)
	}
	return n
}

// deeperThan reports whether some part of l lies under more than limit encodings. It
// measures each line in parts of width bytes, and skips lines shorter than sureText,
// which may have decoded by chance.
func (l *Layer) deeperThan(limit, width int) bool {
	start := 0
	for line := range bytes.SplitSeq(l.Text, []byte("\n")) {
		end := start + len(line)
		for at := start; at < end && len(line) >= sureText; at += width {
			if l.depth(at, min(at+width, end)) > limit {
				return true
			}
		}
		start = end + 1
	}
	return false
}

func (l *Layer) child(encoding string, text []byte) *Layer {
	if l.Encoding != "" {
		encoding = l.Encoding + "+" + encoding
	}
	return &Layer{Text: text, Encoding: encoding, parent: l}
}
