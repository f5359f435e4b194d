package guard

import (
	"encoding/binary"
	"errors"
	"slices"
)

// A note is the Data of a ledger block: a version byte, then sections, each a
// tag, a length and that many bytes.
type note []byte

const noteVersion = 1

type section byte

// The sections. These numbers are stored.
const (
	privateValues section = 1 // track.Prints: they must stay inside
	ownValues     section = 2 // track.Prints: the flow's owner sent them
	toldValues    section = 3 // track.Prints: the sender knows them

	// The rest are lists of keyed hashes.
	trustedAddresses   section = 4
	untrustedAddresses section = 5
	ownAddresses       section = 6 // the flow's owner sent them
	writtenAddresses   section = 7 // the flow's owner sent them in a mutating call
	toldCredentials    section = 8 // the sender issued them
	privateSubstrings  section = 9
)

var errBadNote = errors.New("a stored block is damaged or was written by a later version")

func (n *note) add(tag section, data []byte) {
	if len(data) == 0 {
		return
	}
	if len(*n) == 0 { // with room for the lists that follow prints
		*n = append(make(note, 0, len(data)+len(data)/4+32), noteVersion)
	}
	*n = append(binary.AppendUvarint(append(*n, byte(tag)), uint64(len(data))), data...)
}

func (n note) each(visit func(section, []byte) error) error {
	if len(n) == 0 {
		return nil
	}
	if n[0] != noteVersion {
		return errBadNote
	}
	for rest := n[1:]; len(rest) > 0; {
		size, width := binary.Uvarint(rest[1:])
		if width <= 0 || size > uint64(len(rest)-1-width) {
			return errBadNote
		}
		end := 1 + width + int(size)
		if err := visit(section(rest[0]), rest[1+width:end]); err != nil {
			return err
		}
		rest = rest[end:]
	}
	return nil
}

// A mark is the keyed hash of an address or a credential.
type mark [8]byte

func (g *Guard) mark(purpose, text string) mark {
	sum := g.ledger.Digest(purpose, []byte(text))
	return mark(sum[:8])
}

// A markSet gathers the marks of texts that serve one purpose.
type markSet struct {
	guard   *Guard
	purpose string
	marks   []uint64
	recent  [16]string // spares hashing a text again, as a page's links repeat their host
}

func (s *markSet) add(text string) {
	if slot := &s.recent[len(text)%len(s.recent)]; *slot != text {
		*slot = text
		m := s.guard.mark(s.purpose, text)
		s.marks = append(s.marks, binary.BigEndian.Uint64(m[:]))
	}
}

// list returns the stored form of s. It is sorted, so that the same message
// always gives the same block.
func (s *markSet) list() []byte {
	slices.Sort(s.marks)
	list := make([]byte, 0, len(mark{})*len(s.marks))
	for _, m := range slices.Compact(s.marks) {
		list = binary.BigEndian.AppendUint64(list, m)
	}
	return list
}
