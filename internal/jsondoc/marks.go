package jsondoc

// Marks is a set of the values of one text, at a bit for each. The zero value is empty.
type Marks struct {
	doc  *document
	bits []uint64
}

// Add puts v, which must be of the same text as the others, in the set.
func (m *Marks) Add(v Value) {
	if m.doc == nil {
		m.doc, m.bits = v.doc, make([]uint64, len(v.doc.nodes)/64+1)
	}
	m.bits[v.at/64] |= 1 << (v.at % 64)
}

// AddAll adds the values of other, which may be nil.
func (m *Marks) AddAll(other *Marks) {
	if other == nil || other.doc == nil {
		return
	}
	if m.doc == nil {
		m.doc, m.bits = other.doc, make([]uint64, len(other.bits))
	}
	for i, word := range other.bits {
		m.bits[i] |= word
	}
}

// Empty reports whether nothing was added.
func (m *Marks) Empty() bool { return m.doc == nil }

// Has reports whether v is in the set. A nil set has nothing.
func (m *Marks) Has(v Value) bool {
	return m != nil && m.doc != nil && m.doc == v.doc && m.bits[v.at/64]&(1<<(v.at%64)) != 0
}
