package personal

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"unicode/utf8"

	"crosswire/internal/detect/fold"
)

// A Style is what takes the place of a value.
type Style string

// The styles. The zero Style means Asterisks.
const (
	Asterisks Style = "asterisks" // one for each character
	Tag       Style = "tag"       // [EMAIL_ADDRESS]
	Pseudonym Style = "pseudonym" // EMAIL_ADDRESS_5f0c2a9d41be7733
)

// KeyPurpose is the name under which the key of pseudonyms is derived from a state's secret.
const KeyPurpose = "pseudonyms"

// A Masker replaces values. It is safe for concurrent use.
type Masker struct {
	Style Style
	// Key makes pseudonyms. Whoever holds it can test guesses at a value, so
	// without one a value gets its tag.
	Key []byte
}

// Mask returns a copy of text with the findings replaced. They must be in order
// and without overlaps, as Find and Merge return them.
func (m Masker) Mask(text []byte, found []Finding) []byte {
	out, from := make([]byte, 0, len(text)), 0
	for _, f := range found {
		out = m.Append(append(out, text[from:f.Start]...), f.Type, text[f.Start:f.End])
		from = f.End
	}
	return append(out, text[from:]...)
}

// Append adds to out what stands for one value. Under one key a value always
// has the same pseudonym, whatever its case, accents and separators.
func (m Masker) Append(out []byte, t Type, value []byte) []byte {
	switch {
	case m.Style == Pseudonym && len(m.Key) > 0:
		mac := hmac.New(sha256.New, m.Key)
		mac.Write(append([]byte(t), 0))
		mac.Write(canonical(t, value))
		return fmt.Appendf(out, "%s_%x", t, mac.Sum(nil)[:8])
	case m.Style == Pseudonym, m.Style == Tag:
		return append(append(append(out, '['), t...), ']')
	}
	for range utf8.RuneCount(value) {
		out = append(out, '*')
	}
	return out
}

// canonical drops separators only from the types in which they mean nothing:
// 1.11.1.1 is not 11.1.1.1.
func canonical(t Type, value []byte) []byte {
	switch t {
	case Phone, Card, SSN, EIN, IBAN, MAC, VIN, Name, Address:
		if len(value) <= window {
			var folded fold.Text
			folded.Reset(value)
			return folded.Bytes
		}
	case Email, IP:
		return bytes.ToLower(value)
	}
	return value
}
