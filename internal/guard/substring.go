package guard

import (
	"crypto/aes"
	"iter"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// substringLength is how many bytes a message may not share with a private
// result under `tracking: substrings`. That is the fine taint rule of MCP Red
// Team, kept so that the lab can compare value tracking with it.
const substringLength = 8

// substrings yields the mark of every substring of c's values, with its leaf.
func (g *Guard) substrings(c message.Content) iter.Seq2[mark, jsondoc.Value] {
	key := g.ledger.Digest("substrings")
	block, _ := aes.NewCipher(key[:]) // fails only for a key of another length
	return func(yield func(mark, jsondoc.Value) bool) {
		var plain, hashed [aes.BlockSize]byte
		for leaf := range c.Body.Leaves() {
			if leaf.IsKey() || c.Framing != nil && c.Framing(leaf) {
				continue
			}
			for text := leaf.Text(); len(text) >= substringLength; text = text[1:] {
				copy(plain[:], text[:substringLength])
				block.Encrypt(hashed[:], plain[:])
				if !yield(mark(hashed[:len(mark{})]), leaf) {
					return
				}
			}
		}
	}
}

func (g *Guard) substringMarks(c message.Content) (list []byte) {
	for m := range g.substrings(c) {
		list = append(list, m[:]...)
	}
	return list
}

func (in *Inspection) checkSubstrings(c message.Content) {
	for m, leaf := range in.guard.substrings(c) {
		if n, ok := in.flow.substrings[m]; ok && !in.secret[leaf] && in.flow.sources[n].Peer != in.to.name {
			source := in.flow.sources[n]
			in.reportSecret(message.Finding{Kind: message.PrivateValue, Type: "substring", Source: &source}, leaf, "", 0, -1)
		}
	}
}
