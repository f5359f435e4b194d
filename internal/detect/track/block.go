package track

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"iter"
)

// Prints is a stored block of keyed hashes. It is empty when nothing was found.
//
// Its first byte is the format's version. Version 1 continues with a byte that
// says whether the block is private or known, a nonce derived from the payload,
// and the payload under AES-GCM. A known payload is a list of 8-byte hashes. A
// private one is a count of labels, the labels (kind, length, field), and then
// fingerprints (hash, shape, head, label number). Counts are uvarints; the rest is little-endian.
type Prints []byte

const (
	formatVersion   = 1
	privateBlock    = 'P'
	knownBlock      = 'K'
	headerSize      = 2
	nonceSize       = 12
	fingerprintSize = 14
)

// A kind says what sort of value a fingerprint stands for, which decides how exactly
// it must match. The numbers are stored, so their order is fixed.
type kind byte

const (
	kindValue    kind = iota // a field's whole value
	kindWord                 // a field's value that is one word
	kindName                 // two or more words of a name
	kindLoneName             // one word of a name
	kindEmail
	kindNumber
	kindAmount // a number with a decimal point
	kindToken
	kindAddress
	kindProse
	kindRow
	kindNamePart // weak: one word of a record's name
	kindFactPart // weak: a round or short number in a record that has a name
	kindNamePair
	kindFactPair
	kindMention // one word that prose uses as a name, and that counts only with a capital
	kindSecret
	// A line of source code, by the length of its file.
	kindLineOfTiny
	kindLineOfShort
	kindLine
	kindDate        // a date of birth, in its canonical form
	kindPieceOfFile // of a short file of source code, across its lines
	kindPassage     // a line that an exposed flow has stored
	kindWrittenDate // a date of birth, as its field spelt it
	kindCount
)

func (k kind) String() string {
	return [kindCount]string{
		"value", "value", "name", "name", "email", "number", "number", "token",
		"address", "prose", "row", "name", "value", "name", "row", "name",
		"secret", "source", "source", "source", "token", "source", Passage, "token",
	}[k]
}

func (k kind) oneWord() bool {
	return k == kindWord || k == kindLoneName || k == kindMention || k == kindNamePart
}

// linesNeeded returns how many lines of a file make a match, or 0 if k is no line.
func (k kind) linesNeeded() int {
	return [kindCount]int{kindLineOfTiny: 4, kindLineOfShort: 10, kindLine: 36, kindPieceOfFile: 4}[k]
}

func (k kind) weak() bool { return k == kindNamePart || k == kindFactPart }

// A label says where a value was read and what sort of value it is.
type label struct {
	field string
	kind  kind
}

// A labelled is a fingerprint with the index of its label in the block's list.
type labelled struct {
	fingerprint
	label uint32
}

var errDamaged = errors.New("stored fingerprints are damaged, or were made with another key")

// seal encrypts payload as a block; use is privateBlock or knownBlock. The nonce is
// derived from the payload, so that equal results give equal blocks.
func (h *Hasher) seal(use byte, payload []byte) Prints {
	m := h.nonces.Get().(hash.Hash)
	defer h.nonces.Put(m)
	m.Reset()
	m.Write(payload)
	block := m.Sum(append(make([]byte, 0, headerSize+m.Size()+len(payload)), formatVersion, use))[:headerSize+nonceSize]
	block[headerSize] ^= use
	return h.cipher.Seal(block, block[headerSize:], payload, block[:headerSize])
}

func (h *Hasher) open(use byte, p Prints) ([]byte, error) {
	if p[0] != formatVersion {
		return nil, fmt.Errorf("stored fingerprints have format version %d, and this release reads version %d", p[0], formatVersion)
	}
	if len(p) < headerSize+nonceSize {
		return nil, errDamaged
	}
	payload, err := h.cipher.Open(nil, p[headerSize:headerSize+nonceSize], p[headerSize+nonceSize:], p[:headerSize])
	if err != nil {
		return nil, errDamaged
	}
	if p[1] != use {
		return nil, errors.New("fingerprints of private and of known values were mixed up")
	}
	return payload, nil
}

func appendPrivate(out []byte, labels []label, prints []labelled) []byte {
	return appendPrints(appendLabels(out, labels), prints)
}

func appendLabels(out []byte, labels []label) []byte {
	out = binary.AppendUvarint(out, uint64(len(labels)))
	for _, l := range labels {
		out = append(append(out, byte(l.kind), byte(len(l.field))), l.field...)
	}
	return out
}

func appendPrints(out []byte, prints []labelled) []byte {
	for _, m := range prints {
		out = binary.LittleEndian.AppendUint64(out, m.hash)
		out = binary.LittleEndian.AppendUint32(out, m.shape)
		out = binary.LittleEndian.AppendUint16(out, m.head)
		out = binary.AppendUvarint(out, uint64(m.label))
	}
	return out
}

// parsePrivate checks all of a payload. Its fingerprints are then read where they lie.
func parsePrivate(in []byte) (_ []label, prints iter.Seq[labelled], size int, _ error) {
	count, n := binary.Uvarint(in)
	if n <= 0 || count > uint64(len(in)) {
		return nil, nil, 0, errDamaged
	}
	in = in[n:]
	labels := make([]label, count)
	for i := range labels {
		if len(in) < 2 || kind(in[0]) >= kindCount || len(in) < 2+int(in[1]) {
			return nil, nil, 0, errDamaged
		}
		end := 2 + int(in[1])
		labels[i], in = label{string(in[2:end]), kind(in[0])}, in[end:]
	}
	for rest := in; len(rest) > 0; size++ {
		number, n := binary.Uvarint(rest[min(fingerprintSize, len(rest)):])
		if n <= 0 || number >= count {
			return nil, nil, 0, errDamaged
		}
		if m := fingerprintAt(rest); m.hash == 0 || m.size() > maxPrint {
			return nil, nil, 0, errDamaged
		}
		rest = rest[fingerprintSize+n:]
	}
	return labels, func(yield func(labelled) bool) {
		for rest := in; len(rest) > 0; {
			number, n := binary.Uvarint(rest[fingerprintSize:])
			if !yield(labelled{fingerprintAt(rest), uint32(number)}) {
				return
			}
			rest = rest[fingerprintSize+n:]
		}
	}, size, nil
}

func fingerprintAt(in []byte) fingerprint {
	return fingerprint{binary.LittleEndian.Uint64(in), binary.LittleEndian.Uint32(in[8:]), binary.LittleEndian.Uint16(in[12:])}
}
