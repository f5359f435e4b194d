package decode

// A position is where a byte starts in the parent's text, in half bytes: it is
// odd if the byte starts inside a symbol that also ends the byte before it.
type position int32

func whole(offset int) position { return position(2 * offset) }
func (p position) floor() int   { return int(p) / 2 }
func (p position) ceil() int    { return int(p+1) / 2 }

const groupSize = 16

// positions is a list that takes little more than a byte for each position, since
// neighbours mostly lie close together.
type positions struct {
	// bases holds the first position of each group. For a group whose others do not
	// follow closely, it holds the complement of the group's index in wide.
	bases   []position
	offsets []uint8 // from the group's base
	wide    []position
}

func (ps *positions) len() int { return len(ps.offsets) }

func (ps *positions) get(i int) position {
	base := ps.bases[i/groupSize]
	if base < 0 {
		return ps.wide[int(^base)+i%groupSize]
	}
	return base + position(ps.offsets[i])
}

func (ps *positions) add(p position) {
	n := len(ps.offsets)
	if n%groupSize == 0 {
		ps.bases = append(ps.bases, p)
	}
	base := &ps.bases[n/groupSize]
	if *base >= 0 && uint32(p-*base) > 0xFF {
		start := len(ps.wide)
		for _, offset := range ps.offsets[n-n%groupSize:] {
			ps.wide = append(ps.wide, *base+position(offset))
		}
		*base = ^position(start)
	}
	if *base < 0 {
		ps.wide = append(ps.wide, p)
	}
	ps.offsets = append(ps.offsets, uint8(p-*base))
}

// addGroup adds a whole group, at these offsets from base. The last group must be full.
func (ps *positions) addGroup(base position, offsets *[groupSize]uint8) {
	ps.bases, ps.offsets = append(ps.bases, base), append(ps.offsets, offsets[:]...)
}

// addRange adds the positions of the bytes from start to end.
func (ps *positions) addRange(start, end int) {
	for start < end {
		if len(ps.offsets)%groupSize == 0 && end-start >= groupSize {
			ps.bases, ps.offsets = append(ps.bases, whole(start)), append(ps.offsets, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30)
			start += groupSize
		} else {
			ps.add(whole(start))
			start++
		}
	}
}
