// Package address finds the recipients that a text names, and gives each a key
// that is the same however it is written. The text is distrusted: time is
// linear in its length.
//
// It cannot see an address that is spelled out ("evil dot com"), encoded or cut
// up, a phone number without its country code, or a chat handle.
package address

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"crosswire/internal/detect/byteset"
)

// The types of address.
const (
	Email   = "email"
	URL     = "url"
	Phone   = "phone"
	Account = "account"
)

// An Address is a recipient at text[Start:End]. The span of a URL ends with its host,
// since the path and query may hold further addresses.
type Address struct {
	Type       string
	Key        string
	Start, End int
}

// nextTrigger returns the offset of the first trigger at or after i, or len(text). A
// trigger is a dot, an at sign, a plus, a colon or a digit: every address has one. The
// first loop tests eight bytes at a time.
func nextTrigger(text []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		x := binary.LittleEndian.Uint64(text[i : i+8])
		low := x &^ highs
		others := (low ^ '.'*ones + 0x7F*ones) & (low ^ '@'*ones + 0x7F*ones) & (low ^ '+'*ones + 0x7F*ones)
		if found := (^others | (low+(0x80-'0')*ones)&^(low+(0x7F-':')*ones)) &^ x & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && !triggers[text[i]] {
		i++
	}
	return i
}

var triggers = byteset.Of(".@:+" + byteset.Digits)

// Find calls visit for each address in text, in order and without overlaps.
func Find(text []byte, visit func(Address)) {
	if bytes.IndexByte(text, 0xEF) >= 0 {
		findWide(text, visit)
	} else {
		find(text, visit)
	}
}

// Whole reads a text that is one email address or one international phone number, and
// nothing else. It is a quicker Find for a field's value.
func Whole(text []byte) (a Address, ok bool) {
	s := scanner{text: text}
	if len(text) > 0 && text[0] == '+' {
		a = s.phone(0)
	} else if sign := bytes.IndexByte(text, '@'); sign > 0 {
		a = s.email(sign)
	}
	return a, a.Key != "" && a.Start == 0 && a.End == len(text)
}

func find(text []byte, visit func(Address)) {
	s := scanner{text: text}
	for i := nextTrigger(text, 0); i < len(text); i = nextTrigger(text, i) {
		a, next := s.at(i)
		if a.Key != "" {
			visit(a)
			s.floor, next = a.End, a.End
		}
		i = max(i+1, next)
	}
}

// A scanner's methods each look for an address around one trigger. They return an
// Address without a Key if there is none.
type scanner struct {
	text  []byte
	floor int // the end of the last address
	// These remember the latest failures, so that they are not tested again: the
	// offset of an at sign that is in no email address, and a last label that is no
	// top-level domain.
	notMailbox int
	notEnding  string
}

// at returns the address around the trigger at i, if there is one, and the offset from
// which the search should go on.
func (s *scanner) at(i int) (a Address, next int) {
	switch s.text[i] {
	case '.':
		return s.bareHost(i)
	case '@':
		return s.email(i), i
	case '+':
		return s.phone(i), i
	case ':':
		if bytes.HasPrefix(s.text[i:], []byte("://")) {
			return s.url(i), i
		}
		return s.bareIPv6(i), i
	}
	end := alnum.End(s.text, i)
	if end-i < minWallet && !letter[s.byteAt(i-1)] { // an ordinary number
		return Address{}, end
	}
	return s.account(i, end), end
}

// byteAt returns 0 outside the text.
func (s *scanner) byteAt(i int) byte {
	if i < 0 || i >= len(s.text) {
		return 0
	}
	return s.text[i]
}
