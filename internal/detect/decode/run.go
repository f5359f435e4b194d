package decode

import (
	"slices"

	"crosswire/internal/detect/extract"
)

// A collector gathers decoded stretches of text, one to a line.
type collector struct {
	text []byte
	at   positions
	// For the text of files: where the first of its runs starts, and where the last ends.
	start, end int
	format     string // of the first
}

// A run is a sequence of one radix's symbols in a text.
type run struct {
	*radix
	text       []byte
	start, end int
	symbols    int    // how many it has
	layer      *Layer // whose text it is
}

// decodeRuns decodes l's runs of radixes[n]. It returns a layer of those that give
// text and a layer with the text of those that give files; either may be nil. w.survey
// must have been reset to l.Text.
func (w *Walker) decodeRuns(l *Layer, n int) (text, files *Layer) {
	var plain, zipped collector
	src, r := l.Text, &radixes[n]
	for i := w.survey.find(n, src, 0); i >= 0; i = w.survey.find(n, src, i) {
		if end := r.plainWord(src, i); end > i {
			i = end
			continue
		}
		found := &run{radix: r, text: src, start: i, layer: l}
		w.symbols, i = r.read(w.symbols[:0], src, i)
		if found.end, found.symbols = i, len(w.symbols); r.mayBeText(w.symbols) && !w.decodeRun(found, &plain, &zipped) {
			w.decodePieces(found, &plain)
		}
	}
	if len(plain.text) > 0 {
		text = l.child(r.name, plain.text)
		text.at = plain.at
		text.at.add(text.at.get(text.at.len() - 1))
	}
	return text, zipped.layer(l, r.name+"+")
}

// decodeRun tries each alignment of w.symbols, and reports whether one held text.
func (w *Walker) decodeRun(r *run, plain, zipped *collector) bool {
	held := false
	for shift := 0; shift < r.period && (len(w.symbols)-shift)*r.bits >= wholeText*8; shift++ {
		w.decoded = r.unpack(w.decoded[:0], w.symbols[shift:])
		w.openRun(r, w.decoded, zipped)
		size := len(w.decoded)
		least := min(sureText, max(mostText, size/3), max(wholeText, size-2))
		kept := plain.add(r, shift, w.decoded, least)
		held = held || kept > 0
		if kept < size && r.bits == 6 && isRoughText(w.decoded) && !extract.Starts(w.decoded) {
			plain.addRough(r, shift, w.decoded)
		}
		if at := r.explained(size); kept == size && at.end > 0 {
			w.explained = append(w.explained, at)
			w.survey.forget(at)
		}
		if kept >= size-1 {
			break
		}
	}
	return held
}

// decodePieces finds a short encoded value that shares its run with other
// words, as in a URL's path or on a line of its own.
func (w *Walker) decodePieces(r *run, plain *collector) {
	const longest = 512
	if r.end-r.start > longest || r.symbols == r.end-r.start && slices.Max(w.symbols) < 62 {
		return
	}
	w.symbols = w.symbols[:0]
	for i, start := r.start, r.start; i <= r.end; i++ {
		if i < r.end && r.values[r.text[i]] < 62 {
			w.symbols = append(w.symbols, r.values[r.text[i]])
			continue
		}
		if len(w.symbols)*r.bits >= wholeText*8 && i-start < r.end-r.start {
			if w.decoded = r.unpack(w.decoded[:0], w.symbols); TextPrefix(w.decoded) == len(w.decoded) {
				plain.add(&run{r.radix, r.text, start, i, i - start, r.layer}, 0, w.decoded, len(w.decoded))
			}
		}
		w.symbols, start = w.symbols[:0], i+1
	}
}

// add keeps the stretches of data that are text and at least least bytes long,
// and returns their total size. Data starts at symbol shift of r.
func (c *collector) add(r *run, shift int, data []byte, least int) (kept int) {
	locate := r.locator(shift)
	for start, end := nextText(data, 0, least); start < end; start, end = nextText(data, end, least) {
		if need := end - start + 2; cap(c.text)-len(c.text) < need {
			// Room is doubled, but not past what the rest of the text could give.
			room := max(need, min(len(c.text), (len(r.text)-r.start)*r.bits/8))
			c.text, c.at.offsets = slices.Grow(c.text, room), slices.Grow(c.at.offsets, room)
		}
		c.text = append(append(c.text, data[start:end]...), '\n')
		for offset := start; offset <= end; offset++ {
			if r.symbols == r.end-r.start && c.at.len()%groupSize == 0 && offset+groupSize <= end {
				c.at.addGroup(locate(offset), &r.groups[offset%r.bits])
				offset += groupSize - 1
			} else {
				c.at.add(locate(offset))
			}
		}
		kept += end - start
	}
	return kept
}

// locator returns a function that says where in r's text a byte lies, of the data that
// starts at symbol shift. It must be asked for offsets in order.
func (r *run) locator(shift int) func(offset int) position {
	symbol, at := 0, r.start
	return func(offset int) position {
		want := shift + offset*8/r.bits
		if r.symbols == r.end-r.start {
			symbol, at = want, r.start+want
		}
		for ; symbol < want && at >= 0; symbol++ {
			at = r.next(r.text, at)
		}
		if at < 0 || at >= r.end {
			return whole(r.end)
		}
		return whole(at) + position(min(offset*8%r.bits, 1))
	}
}
