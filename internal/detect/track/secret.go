package track

import (
	"bytes"

	"crosswire/internal/detect/fold"
)

// A Secret is a key, a token or a password.
type Secret struct {
	Name  string // of the variable or field that held it, or else of its type
	Value []byte
}

// Secrets fingerprints secrets, as a block for AddPrivate. A long one is known by its
// later parts, since its start may be the same in every secret of its type.
func (h *Hasher) Secrets(secrets []Secret) Prints {
	const shortest, piece = 8, 24
	r := h.reader(0, false)
	defer r.release()
	var t fold.Text
	for _, s := range secrets {
		if r.in = r.field([]byte(s.Name)); r.in != r.unnamed {
			r.in.plain = r.in.plain || r.in.asCode || r.in.key == string(bytes.ToUpper([]byte(r.in.key)))
		}
		value, _, _ := bytes.Cut(s.Value, []byte("-----END"))
		if t.Reset(value[:min(len(value), proseBlock)]); len(t.Bytes) < shortest || r.vocabulary.rarity(t.Bytes) != rare {
			continue
		}
		r.remember(t.Bytes, kindSecret)
		for end := len(t.Bytes); end-piece >= max(len(t.Bytes)/3, shortest); end -= piece {
			r.rememberVaried(t.Bytes[end-piece:end], kindSecret)
		}
	}
	return r.sealPrivate()
}
