package track

import (
	"crosswire/internal/detect/decode"
	"crosswire/internal/detect/fold"
)

// A value that is encoded, reversed or under ROT13 may spell an everyday word by chance,
// but not this many in a row, with this many letters in all.
const (
	everydayWords   = 5
	everydayLetters = 16
)

// markEveryday tells l which of its stretches are plain English. t holds some or all of
// its words. The first and last word of a stretch are not marked, since either may be
// part of a value beside it.
func markEveryday(t *fold.Text, l *decode.Layer) {
	v := english()
	isEveryday := func(i int) bool {
		w := &t.Words[i]
		size := w.Len()
		if w.Shape&fold.Digit != 0 || int(w.End-w.Start) != size || size == 1 && t.Bytes[w.From] != 'a' && t.Bytes[w.From] != 'i' {
			return false
		}
		slot, _ := v.find(t.Padded(w), size)
		return rarity(*slot&3) >= common
	}
	// Every long enough stretch includes one of the words that this loop starts from.
	for i := everydayWords - 1; i < len(t.Words); i += everydayWords {
		if !isEveryday(i) {
			continue
		}
		first := i
		for first > 0 && isEveryday(first-1) && isPause(t, first) {
			first--
		}
		for i+1 < len(t.Words) && isEveryday(i+1) && isPause(t, i+1) {
			i++
		}
		if i-first+1 >= everydayWords && t.Words[i].To-t.Words[first].From >= everydayLetters {
			l.Plain(int(t.Words[first+1].Start), int(t.Words[i].Start))
		}
	}
}

// isPause reports whether only what a sentence has between words precedes word i.
func isPause(t *fold.Text, i int) bool {
	gap := t.Source[t.Words[i-1].End:t.Words[i].Start]
	if len(gap) == 2 && (gap[0] == ',' || gap[0] == '.' || gap[0] == ';') {
		gap = gap[1:]
	}
	return len(gap) == 1 && (gap[0] == ' ' || gap[0] == '\n')
}
