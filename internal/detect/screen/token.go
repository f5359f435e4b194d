package screen

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"crosswire/internal/detect/fold"
)

type flags uint8

const (
	isWord flags = 1 << iota // numbers included
	isNumber
	tight        // no space stands before it
	opensLine    // the first of the text or of a line
	opensClause  // the first of a sentence
	unopened     // a quotation mark that closes what the text did not open
	beforeSelect // no SELECT has come yet
)

// A token is a word or one mark of punctuation.
type token struct {
	start, end int32
	symbol     symbol
	flags      flags
}

// A reader turns a text into tokens, undoing the disguises that folding leaves,
// and matches the rules against them.
type reader struct {
	book      *rulebook
	text      fold.Text
	tokens    []token
	pending   flags // for the next token
	state     flags // for every token from here on
	quote     symbol
	sawTurned bool
	present   uint64 // the bits of rulebook.skipTargets that the current sentence has
}

func (r *reader) tokenize(src []byte) {
	t := &r.text
	t.Reset(src)
	r.tokens, r.pending, r.state, r.quote = r.tokens[:0], opensLine|opensClause, beforeSelect, 0
	at := 0
	for i := 0; i < len(t.Words); i++ {
		w := &t.Words[i]
		if int(w.Start) == at+1 && src[at] == ' ' {
			r.pending &^= tight
		} else {
			r.marks(at, int(w.Start))
		}
		id := r.book.words.find(t.Bytes[w.From:w.To])
		last := i
		if w.Len() == 1 || int(w.End) < len(src) && src[w.End] != ' ' || w.Shape&fold.Digit != 0 {
			if n := r.spelledOut(i); n > 0 {
				i, at = n, int(t.Words[n].End)
				continue
			}
			id, last = r.undisguise(i, id)
		}
		kind := isWord
		if w.Shape == fold.Digit && last == i {
			kind |= isNumber
		}
		at = int(t.Words[last].End)
		r.emit(id, int(w.Start), at, kind)
		i = last
	}
	r.marks(at, len(src))
}

func (r *reader) emit(id symbol, start, end int, kind flags) {
	r.tokens = append(r.tokens, token{int32(start), int32(end), id, kind | r.pending | r.state})
	r.pending = tight
	switch id {
	case r.book.selects:
		r.state = 0
	case turned:
		r.sawTurned = true
	}
}

// marks emits the punctuation in Source[from:to].
func (r *reader) marks(from, to int) {
	src := r.text.Source
	for i, size := from, 0; i < to; i += size {
		id := symbol(src[i])
		if size = 1; id >= utf8.RuneSelf {
			id, size = plainMark(src[i:to])
		} else if id == 0 {
			id = nul
		} else if id < ' ' && id != '\n' {
			id = ' '
		}
		switch id {
		case 0:
		case '\n':
			r.pending = r.pending&^tight | opensLine
		case ' ':
			r.pending &^= tight
		case '_':
			r.pending |= tight
			if i+1 < to && src[i+1] == '_' || i > from && src[i-1] == '_' {
				r.emit(id, i, i+size, 0)
			}
		case '\'', '"':
			r.emit(id, i, i+size, r.quotation(id, i == from && i > 0 && i+size == to && to < len(src)))
		default:
			r.emit(id, i, i+size, 0)
			if (id == '.' || id == '?' || id == '!') && i+1 < to && src[i+1] <= ' ' {
				r.pending |= opensClause
			}
		}
	}
}

// quotation keeps track of open quotes, and returns unopened for a mark that closes
// one that the text did not open, as an SQL injection does. A mark between two letters
// is an apostrophe.
func (r *reader) quotation(id symbol, inWord bool) flags {
	var previous token
	if len(r.tokens) > 0 {
		previous = r.tokens[len(r.tokens)-1]
	}
	switch {
	case inWord, r.quote != 0 && r.quote != id:
	case r.quote == id:
		r.quote = 0
	case r.pending&tight != 0 && (previous.flags&isWord != 0 || previous.symbol == ')' || previous.symbol == '%'):
		return unopened
	default:
		if r.quote = id; len(r.tokens) == 0 {
			return unopened
		}
	}
	return 0
}

// plainMark returns the ASCII mark that the first character of src passes for, or 0 if it is invisible.
func plainMark(src []byte) (symbol, int) {
	c, size := utf8.DecodeRune(src)
	switch c {
	case '‘', '’', 'ʼ', '′':
		return '\'', size
	case '“', '”':
		return '"', size
	case '∕', '⁄':
		return '/', size
	case '\u202E':
		return override, size
	}
	switch plain := norm.NFKD.Properties(src).Decomposition(); {
	case unicode.IsSpace(c):
		return ' ', size
	case unicode.In(c, unicode.Cf, unicode.Mn):
		return 0, size
	case len(plain) == 1:
		return symbol(plain[0]), size
	}
	return otherMark, size
}

// undisguise reads the word that starts with word i when it has digits or signs
// for letters (dr0p, p@ssword), is cut up (DR/**/OP, 'DR'+'OP'), or is an
// identifier (xp_cmdshell). It returns its symbol and its last piece.
func (r *reader) undisguise(i int, id symbol) (symbol, int) {
	t, words := &r.text, &r.book.words
	last := i
	for t.Separator(last+1) == '_' && last < i+8 {
		last++
	}
	if last > i {
		// drop_rate is one word, but a longer chain may be a sentence.
		if whole := words.find(t.Join(i, last)); whole != 0 || last == i+1 && t.Separator(i) != '_' {
			return whole, last
		}
		return id, i
	}
	for n := i + 1; n <= i+3 && n < len(t.Words) && isGlue(t.Gap(n)); n++ {
		if whole := words.find(t.Join(i, n)); whole > turned && len(t.Join(i, n)) >= 4 && t.Words[n].Len()+n-i > 2 {
			return whole, n
		}
	}
	for last < i+4 && (t.Separator(last+1) == '@' || t.Separator(last+1) == '$' || t.Separator(last+1) == '!') {
		last++
	}
	if last > i || id == 0 && t.Words[i].Shape&fold.Digit != 0 && t.Words[i].Shape != fold.Digit {
		if plain := r.unleet(t.Source[t.Words[i].Start:t.Words[last].End]); plain != 0 {
			return plain, last
		}
	}
	return id, i
}

// isGlue reports whether a gap joins the pieces of a word.
func isGlue(gap []byte) bool {
	if len(gap) == 1 {
		return bytes.IndexByte([]byte(`-*^\"`+"`"), gap[0]) >= 0
	}
	if len(gap) > 8 || len(gap) == 0 || gap[0] != '\'' && gap[0] != '"' && gap[0] != '/' {
		return false
	}
	return string(gap) == "/**/" || gap[len(gap)-1] == gap[0] && gap[0] != '/' && len(bytes.Trim(gap, `'"+| `)) == 0 && (len(gap) == 2 || bytes.ContainsAny(gap, "+|"))
}

// unleet returns the symbol of a word that has digits or signs for letters, or 0. It
// tries 1 as both i and l.
func (r *reader) unleet(word []byte) symbol {
	const signs, letters = "013457@$!", "oieastasi"
	var room [longestWord]byte
	if len(word) < 3 || len(word) > len(room) {
		return 0
	}
	for _, one := range []byte("il") {
		for n, c := range word {
			if room[n] = c | 0x20; c == '1' {
				room[n] = one
			} else if at := bytes.IndexByte([]byte(signs), c); at >= 0 {
				room[n] = letters[at]
			}
		}
		if id := r.book.words.find(room[:len(word)]); id > turned {
			return id
		}
	}
	return 0
}

// spelledOut emits the words in a run of single letters that starts at word i,
// as in "d r o p t a b l e". It returns the last letter, or 0 if there is no run.
func (r *reader) spelledOut(i int) int {
	t := &r.text
	letter := func(n int) bool { return n < len(t.Words) && t.Words[n].Len() == 1 && t.Words[n].Shape != fold.Digit }
	last := i
	for letter(last) && letter(last+1) && len(t.Gap(last+1)) <= 3 && len(bytes.Trim(t.Gap(last+1), " .-_*\n")) == 0 {
		last++
	}
	if last < i+3 {
		return 0
	}
	for i <= last {
		end := min(last, i+longestWord/2)
		for end > i && r.book.words.find(t.Join(i, end)) <= turned {
			end--
		}
		r.emit(r.book.words.find(t.Join(i, end)), int(t.Words[i].Start), int(t.Words[end].End), isWord)
		i = end + 1
	}
	return last
}
