package track

import (
	"bytes"
	"math/bits"

	"crosswire/internal/detect/fold"
)

const (
	longWord   = 20 // more folded bytes than an everyday word has
	longPiece  = 32 // of a word that is too long for one fingerprint
	mostJoined = 16 // words in one identifier
)

// tokens fingerprints the email addresses, hosts, links, numbers and identifiers of
// r.text, and marks the words of URLs as filler.
func (r *reader) tokens() {
	t := &r.text
	done := 0 // words before this one are part of a token already
	for i := range t.Words {
		w := &t.Words[i]
		if rest := t.Source[w.End:]; len(rest) > 2 && rest[0] >= ':' {
			if string(rest[:3]) == "://" {
				r.url(i)
			} else if t.Separator(i+1) == '@' {
				r.email(i)
			}
		}
		if w.Start > 0 && t.Source[w.Start-1] == '.' && isPrivateLabel(t.Word(i)) {
			r.host(i)
		}
		switch {
		case i < done:
		case w.Shape&fold.Digit != 0:
			done = r.numberOrIdentifier(i, done)
		case w.Len() >= longWord:
			r.long(i)
		}
	}
}

// email fingerprints the address whose local part ends with word at.
func (r *reader) email(at int) {
	t := &r.text
	first, last := at, at+1
	for joins(t.Separator(first)) || t.Separator(first) == '+' || t.Separator(first) == '\'' {
		first--
	}
	for joins(t.Separator(last + 1)) {
		last++
	}
	if last == at+1 || t.Words[last].Shape&fold.Digit != 0 { // a handle, or package@1.2
		return
	}
	address := t.Join(first, last)
	r.remember(address[:min(len(address), maxPrint)], kindEmail)
	for i := first; i <= at; i++ {
		if local := t.Join(first, at); r.rarities[i] < common && len(local) >= 10 {
			r.remember(local, kindEmail)
			break
		}
	}
}

func joins(separator byte) bool { return separator == '-' || separator == '_' || separator == '.' }

// numberOrIdentifier reads the number or identifier that includes word i, which has a
// digit. It looks no further back than word floor, and returns the first word that it
// did not read.
func (r *reader) numberOrIdentifier(i, floor int) (next int) {
	t := &r.text
	if n := dateWords(t, i); n > 0 {
		for j := i; j < i+n; j++ {
			r.rarities[j] = filler
		}
		return i + n
	}
	first, last := i, i
	for first > floor && joins(t.Separator(first)) {
		first--
	}
	shapes := t.Words[first].Shape | t.Words[i].Shape
	for last-i < mostJoined && joins(t.Separator(last+1)) {
		last++
		shapes |= t.Words[last].Shape
	}
	if shapes == fold.Digit || first == i && hasExtension(t, i, last) {
		return r.group(i)
	}
	whole := t.Join(first, last)
	if r.identifies(first, last) {
		r.remember(whole[:min(len(whole), maxPrint)], kindToken)
	}
	if isUUID(t, first, last) {
		return last + 1
	}
	for j := first; j <= last; j++ {
		switch w := &t.Words[j]; {
		case w.Shape == fold.Digit:
			j = r.group(j) - 1
			last = max(last, j)
		case w.Len() >= longWord:
			r.long(j)
		case w.Shape&fold.Digit != 0:
			r.numberInside(t.Word(j))
			if first < last && w.Len() >= 10 && r.identifies(j, j) {
				r.remember(t.Word(j), kindToken)
			}
		}
	}
	return last + 1
}

func isUUID(t *fold.Text, first, last int) bool {
	return last-first == 4 && len(t.Join(first, last)) == 32 && t.Words[last].Len() == 12
}

// numberInside fingerprints the number in a word such as "EUR85847" or "acct4821397".
func (r *reader) numberInside(word []byte) {
	digits := bytes.TrimFunc(word, func(c rune) bool { return c > '9' })
	if countDigits(digits) == len(digits) && distinctive(digits) {
		r.remember(digits, kindNumber)
	}
}

// identifies reports whether words of letters and digits single something out,
// as "ACC-48213" and "x7k2m9qd" do, and "sha256", "v1.22.3" and "1920x1080" do not.
func (r *reader) identifies(first, last int) bool {
	t := &r.text
	b := t.Join(first, last)
	if len(b) < anchorSize {
		return false
	}
	digits, turns := countDigits(b), 0
	for i := 1; i < len(b); i++ {
		if isDigit(b[i]) != isDigit(b[i-1]) {
			turns++
		}
	}
	for i := first + 1; i <= last; i++ {
		if t.Separator(i) == '.' && isDigit(t.Word(i)[0]) && isDigit(t.Bytes[t.Words[i].From-1]) && len(b) < 2*longWord {
			return false // a version
		}
	}
	switch letters := len(b) - digits; {
	case turns >= 4 || turns == 3 && len(b) >= 8 && digits >= 3:
		return true
	case isStandard(b), isDigit(b[0]) && letters <= 3 && digits < 9: // or a quantity and its unit
		return false
	case digits >= 5:
		return true
	case digits == 4:
		at := bytes.IndexAny(b, "0123456789")
		return !isYear(b[at:at+4]) && significant(b[at:at+4]) > 1
	}
	// A few digits count beside an unusual word: "zorblat77", "CANARY-7Q".
	for i := first; i <= last; i++ {
		word := bytes.TrimRight(t.Word(i), "0123456789")
		if len(word) >= 6 && len(b) >= 8 && r.vocabulary.rarity(word) == rare && (digits > 1 || t.Words[i].Shape&fold.Upper != 0) {
			return true
		}
	}
	return false
}

func isStandard(b []byte) bool {
	switch name := bytes.TrimRight(b, "0123456789"); string(name) {
	case "iso", "rfc", "ieee", "sha", "aes", "rsa", "windows", "cp":
		return len(b)-len(name) <= 5
	case "cve":
		return true
	case "ed", "x", "curve":
		return string(b[len(name):]) == "25519"
	}
	return false
}

// long fingerprints a word that is too long to be an everyday one: a key, a hash, or a
// sentence in a script without spaces. A longer one is fingerprinted in pieces.
func (r *reader) long(i int) {
	w, word, k := &r.text.Words[i], r.text.Word(i), kindToken
	if word[0] >= 0x80 || w.End-w.Start > int32(w.Len())*3/2 {
		if k = kindProse; len(word) < longPiece {
			return
		}
	} else if w.Shape&fold.Digit == 0 && len(word) < 2*longPiece && !scrambled(r.text.Source[w.Start:w.End]) {
		return
	}
	r.pieces(word, k)
}

func (r *reader) pieces(word []byte, k kind) {
	const longest = longPiece + longPiece/2
	for rest := word; len(rest) > longest; rest = rest[longPiece:] {
		r.rememberVaried(rest[:longPiece], k)
	}
	if len(word) > longest {
		word = word[len(word)-longPiece:]
	}
	r.rememberVaried(word, k)
}

// scrambled tells random letters from an identifier in camel case.
func scrambled(word []byte) bool {
	capitals := 0
	for _, c := range word {
		if c < 'a' {
			capitals++
		}
	}
	return 4*capitals > len(word)
}

// rememberVaried fingerprints folded unless it is padding of a few different characters.
func (r *reader) rememberVaried(folded []byte, k kind) {
	var seen uint64
	for _, c := range folded {
		seen |= 1 << (c % 61)
	}
	if bits.OnesCount64(seen) >= 8 {
		r.remember(folded, k)
	}
}

func countDigits(b []byte) (n int) {
	for _, c := range b {
		if isDigit(c) {
			n++
		}
	}
	return n
}
