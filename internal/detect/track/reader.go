package track

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"crosswire/internal/detect/fold"
	"crosswire/internal/detect/source"
	"crosswire/internal/detect/target"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// knownBytes is how much of a text Known reads.
const knownBytes = 16 << 10

// piecePrints is how many fingerprints a reader keeps in one piece.
const piecePrints = 64 << 10

// A reader fingerprints one result.
type reader struct {
	unwrapping
	hasher     *Hasher
	vocabulary *vocabulary
	known      bool // reading for Known
	fields     map[string]*field
	described  map[string]description
	spare      []field
	unnamed    *field
	records    owners
	depth      int                             // of documents inside strings
	parsers    [deepestDocument]jsondoc.Parser // by depth

	labels []label
	owners []*field // by label: the field whose being categorical drops the label's values, or nil
	prints []labelled
	full   [][]labelled // earlier prints, in pieces: one growing list would be copied many times
	recent hashSet      // of prints
	// untracked is how many bytes of text were only sampled, or held nothing to track.
	untracked int
	path      string // of the file being read, or ""

	text     fold.Text           // the value being read
	figures  fold.Text           // the numbers that it spells in words
	rarities []rarity            // of its words
	content  []int32             // the indexes of its words that count towards a run of prose
	in       *field              // the field that holds it
	people   map[uint64]struct{} // the hashes of the words of its full names
	doubtful []int32             // the indexes of its words that may be names
	inPhrase bool                // whether it is a whole value of a few words
	scratch  []byte
}

// Private fingerprints what is distinctive in a private result. It also returns
// how many bytes of text are tracked, which leaves out images and the like. If a file
// is too large to read, that size is more than any flow may hold.
func (h *Hasher) Private(c message.Content) (p Prints, textBytes int) {
	p, _, textBytes = h.PrivateWithOwners(c, nil)
	return p, textBytes
}

// PrivateWithOwners is Private. Unless o is nil it also returns, as a block for EachOwned,
// whose records the values stand in.
func (h *Hasher) PrivateWithOwners(c message.Content, o *Ownership) (p Prints, owned []byte, textBytes int) {
	r := h.reader(len(c.Body.Raw()), false)
	defer r.release()
	r.path = source.PathIn(c.Asked)
	if o != nil {
		r.records.start(h, *o)
	}
	textBytes = r.json(c.Body, r.unnamed, c.Framing, nil)
	for _, header := range c.Headers {
		textBytes += len(header.Value)
		r.leaf([]byte(header.Value), r.field([]byte(header.Name)), nil)
	}
	if r.tooLarge {
		textBytes = math.MaxInt / 2
	}
	r.records.end(false)
	return r.sealPrivate(), h.SealList(r.records.out), max(textBytes-r.untracked, 0)
}

func (r *reader) sealPrivate() Prints {
	r.full = append(r.full, r.prints)
	pieces, count := r.full, 0
	for i := range pieces {
		pieces[i] = slices.DeleteFunc(pieces[i], func(m labelled) bool {
			owner := r.owners[m.label]
			return owner != nil && owner.categorical()
		})
		count += len(pieces[i])
	}
	if count == 0 {
		return nil
	}
	r.scratch = slices.Grow(appendLabels(r.scratch[:0], r.labels), count*(fingerprintSize+1))
	for i, piece := range pieces {
		r.scratch, pieces[i] = appendPrints(r.scratch, piece), nil
	}
	return r.hasher.seal(privateBlock, r.scratch)
}

// Known fingerprints the values that the first 16 KiB of c's text mention: all
// that Private would find, and every short sequence of words.
func (h *Hasher) Known(c message.Content) Prints {
	r := h.reader(4*min(len(c.Body.Raw()), knownBytes), true)
	defer r.release()
	left := knownBytes
	var previous []byte
	for p := range places(c) {
		text := p.text[:min(len(p.text), left)]
		r.leaf(text, r.field(p.key()), nil)
		if !p.leaf.IsKey() {
			previous = r.windows(text, previous)
		}
		if left -= len(text); left == 0 {
			break
		}
	}
	if len(r.prints) == 0 {
		return nil
	}
	r.scratch = r.scratch[:0]
	r.full = append(r.full, r.prints)
	for _, piece := range r.full {
		for _, m := range piece {
			r.scratch = binary.LittleEndian.AppendUint64(r.scratch, m.hash)
		}
	}
	return h.seal(knownBlock, r.scratch)
}

// windows fingerprints each word of text, each run of up to four words that holds an
// unusual one, and each unusual word joined to the unusual one before it, as a first
// name and a surname are. previous is the last unusual word of the earlier texts, and
// the result is that for the next call.
func (r *reader) windows(text, previous []byte) []byte {
	const widest = 4
	t := &r.text
	t.Reset(text)
	unusual := -widest
	for i := range t.Words {
		slot, _ := r.vocabulary.find(t.Padded(&t.Words[i]), t.Words[i].Len())
		rarity := rarity(*slot & 3)
		if rarity != filler && t.Words[i].Len() >= 3 {
			r.remember(t.Word(i), kindValue)
		}
		if rarity < common {
			r.remember(append(previous, t.Word(i)...), kindValue)
			unusual, previous = i, append(previous[:0], t.Word(i)...)
		}
		for first := max(i-widest+1, 0); first < i && first <= unusual; first++ {
			r.remember(t.Join(first, i), kindValue)
		}
	}
	return previous
}

func (h *Hasher) reader(size int, known bool) *reader {
	r, ok := h.readers.Get().(*reader)
	if !ok {
		r = &reader{hasher: h, vocabulary: english(), people: map[uint64]struct{}{}, fields: map[string]*field{}, described: map[string]description{}, spare: make([]field, 0, spareFields)}
	}
	r.known, r.unnamed, r.inPhrase = known, r.newField(description{}), false
	r.in = r.unnamed
	r.prints = slices.Grow(r.prints, min(size/32, piecePrints))
	r.untracked, r.path, r.unwrapping = 0, "", unwrapping{}
	r.files.Allow(size)
	r.records.on, r.records.out = false, r.records.out[:0]
	r.recent.reset(1 << min(max(bits.Len(uint(size/16)), 8), 17))
	return r
}

func (r *reader) release() {
	clear(r.full)
	r.full = r.full[:0]
	clear(r.fields)
	clear(r.owners)
	clear(r.spare)
	r.spare = r.spare[:0]
	for i := range r.parsers {
		r.parsers[i].Forget()
	}
	r.labels, r.owners, r.prints, r.text.Source = r.labels[:0], r.owners[:0], r.prints[:0], nil
	if cap(r.scratch) <= mostPooled {
		r.hasher.readers.Put(r)
	}
}

// remember fingerprints folded as a value of the current field, unless it is too long.
// It reports whether the value is new to this result.
func (r *reader) remember(folded []byte, k kind) bool {
	return len(folded) <= maxPrint && r.add(r.hasher.fingerprint(folded), k)
}

func (r *reader) add(m fingerprint, k kind) bool {
	f := r.in
	r.records.value(m.hash)
	droppable := r.inPhrase && f != r.unnamed && f.role != roleSecret && f.role != roleNote &&
		(k == kindValue || k == kindWord || k == kindLoneName || k == kindName && f.role != roleName)
	number, owner := &f.labels[0][k], (*field)(nil)
	if droppable {
		number, owner = &f.labels[1][k], f
	}
	if *number == 0 {
		r.labels, r.owners = append(r.labels, label{f.name(), k}), append(r.owners, owner)
		*number = uint32(len(r.labels))
	}
	// A weak or droppable fingerprint gets its own key in the set, so that it cannot
	// make a later strong and lasting one look like a repeat.
	seen := m.hash
	if k.weak() {
		seen++
	} else if droppable && !r.known {
		seen += 1 + uint64(*number)
	}
	if !r.recent.add(seen) {
		return false
	}
	if len(r.prints) == piecePrints {
		r.full, r.prints = append(r.full, r.prints), make([]labelled, 0, piecePrints)
	}
	r.prints = append(r.prints, labelled{m, *number - 1})
	return true
}

// json reads v, a value of the field f, and returns the size of its text. framing, if
// not nil, picks out the protocol's own keys and values, which are no data.
func (r *reader) json(v jsondoc.Value, f *field, framing func(jsondoc.Value) bool, rec *record) (size int) {
	switch v.Kind() {
	case jsondoc.Object:
		var own record
		r.records.begin()
		inner := f
		for key, member := range v.Members() {
			name := key.Text()
			afterName := inner != f && inner.plain && !inner.guessed
			if inner = r.fieldAfter(inner, name); afterName && member.Kind() != jsondoc.Object {
				inner.acceptKey()
			}
			if framing != nil && framing(key) {
				size += r.json(member, r.asFraming(inner), framing, &own)
				continue
			}
			if !inner.plain {
				r.prose(name, f)
			}
			size += len(name) + r.json(member, inner, framing, &own)
		}
		r.finish(&own)
		r.records.end(f.party == target.ListsParties || f.party == target.DescribesParty && v.Parent().Kind() == jsondoc.Object)
	case jsondoc.Array:
		for elem := range v.Elems() {
			size += r.json(elem, f, framing, nil)
		}
	case jsondoc.String, jsondoc.Number:
		if framing == nil || !framing(v) {
			text := v.Text()
			r.records.field(r.hasher, f, text, rec == nil)
			r.leaf(text, f, rec)
			return len(text)
		}
	default:
	}
	return size
}
