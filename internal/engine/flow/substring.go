package flow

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

// substrings yields the hash of every substring of c's values, with its leaf.
func (k *Keys) substrings(c message.Content) iter.Seq2[hash, jsondoc.Value] {
	key := k.Digest("substrings")
	block, _ := aes.NewCipher(key[:]) // fails only for a key of another length
	return func(yield func(hash, jsondoc.Value) bool) {
		var plain, hashed [aes.BlockSize]byte
		for leaf := range c.Body.Leaves() {
			if leaf.IsKey() || c.IsFraming(leaf) {
				continue
			}
			for text := leaf.Text(); len(text) >= substringLength; text = text[1:] {
				copy(plain[:], text[:substringLength])
				block.Encrypt(hashed[:], plain[:])
				if !yield(hash(hashed[:hashSize]), leaf) {
					return
				}
			}
		}
	}
}

// Substrings returns the PrivateSubstrings section for c.
func (k *Keys) Substrings(c message.Content) (list []byte) {
	for h := range k.substrings(c) {
		list = append(list, h[:]...)
	}
	return list
}

// SharedSubstrings yields, once each, the leaves of c that share a substring with
// a private message that did not come from the receiver, and that message.
func (f *Flow) SharedSubstrings(c message.Content, receiver string) iter.Seq2[jsondoc.Value, *message.Source] {
	return func(yield func(jsondoc.Value, *message.Source) bool) {
		if len(f.substrings) == 0 {
			return
		}
		var last jsondoc.Value
		for h, leaf := range f.keys.substrings(c) {
			if n, ok := f.substrings[h]; ok && leaf != last && f.sources[n].Peer != receiver {
				if last = leaf; !yield(leaf, f.Source(n)) {
					return
				}
			}
		}
	}
}
