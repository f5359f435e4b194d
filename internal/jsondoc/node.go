package jsondoc

import "math"

// A node is one key or value. A text can have one for every two bytes, so a node is
// packed into twelve.
type node struct {
	start uint32
	// size is a scalar's length in bytes. For an object or array, see setExtent.
	size uint32
	link uint32 // the parent's index, above formBits bits of form
}

// A form is a node's kind, and for a string whether it is a key and has a backslash.
type form uint32

const (
	objectForm form = iota
	arrayForm
	nullForm
	falseForm
	trueForm
	numberForm
	stringForm  form = 8
	keyBit      form = 1
	escapedBit  form = 2
	formBits         = 4
	mostNodes        = 1 << (32 - formBits)
	largeExtent      = 1 << 31
)

var (
	kinds = [1 << formBits]Kind{Object, Array, Null, False, True, Number, stringForm: String, String, String, String}
	forms = [256]form{Array: arrayForm, Null: nullForm, False: falseForm, True: trueForm, Number: numberForm}
)

func (n *node) form() form      { return form(n.link & (1<<formBits - 1)) }
func (n *node) kind() Kind      { return kinds[n.form()] }
func (n *node) parent() uint32  { return n.link >> formBits }
func (n *node) container() bool { return n.form() <= arrayForm }
func (n *node) key() bool       { return n.form()&^escapedBit == stringForm|keyBit }
func (n *node) escaped() bool   { return n.form() >= stringForm|escapedBit }

// An extent says where an object or array ends, in the text and among the nodes.
type extent struct{ end, next uint32 }

// setExtent closes a container at the latest node. A short one's size holds its count
// of nodes above its length. A long one's holds an index into d.large.
func (d *document) setExtent(at, end uint32) {
	n, next := &d.nodes[at], uint32(len(d.nodes))
	if length := end - n.start; length < math.MaxUint16 {
		n.size = (next-at)<<16 | length
		return
	}
	n.size, d.large = largeExtent|uint32(len(d.large)), append(d.large, extent{end, next})
}

// end returns the offset after a node's text.
func (d *document) end(at uint32) uint32 {
	switch n := &d.nodes[at]; {
	case !n.container():
		return n.start + n.size
	case n.size < largeExtent:
		return n.start + n.size&math.MaxUint16
	default:
		return d.large[n.size-largeExtent].end
	}
}

// next returns the first node after a node's subtree.
func (d *document) next(at uint32) uint32 {
	switch n := &d.nodes[at]; {
	case !n.container():
		return at + 1
	case n.size < largeExtent:
		return at + n.size>>16
	default:
		return d.large[n.size-largeExtent].next
	}
}

// grow makes room for the node at raw[i:]. A small table doubles. A large one takes
// its final size at once, which is worth a pass over the rest of the text.
func (d *document) grow(i int) {
	const small = 128 << 10
	more := len(d.nodes) + 1
	if len(d.nodes) >= small {
		more = max(countNodes(d.raw[i:]), small/8)
	}
	d.nodes = append(make([]node, 0, min(len(d.nodes)+more, mostNodes)), d.nodes...)
}

// countNodes returns at least the number of nodes that start in rest, if it is valid.
func countNodes(rest []byte) int {
	count := 1
	for i := 0; i < len(rest); i++ {
		switch rest[i] {
		case '"':
			end, _, _ := scanString(rest, i)
			i = end - 1
		case ',', ':':
			count++
		case '[', '{':
			if byteAt(rest, i+1) != rest[i]+2 {
				count++
			}
		}
	}
	return min(count, len(rest)/2+1)
}
