package fold

// isUnspaced reports whether r is of a script that runs straight on into a number or a
// Latin word: Chinese, Japanese, Korean, Thai, Lao, Burmese or Khmer.
func isUnspaced(r rune) bool {
	switch {
	case r < 0x2E80:
		return r >= 0x0E00 && r <= 0x0EFF || r >= 0x1000 && r <= 0x109F || r >= 0x1100 && r <= 0x11FF || r >= 0x1780 && r <= 0x17FF
	case r <= 0x9FFF:
		return true
	}
	return r >= 0xAC00 && r <= 0xD7FF || r >= 0xF900 && r <= 0xFAFF || r >= 0xFF66 && r <= 0xFFDC || r >= 0x20000 && r <= 0x3FFFF
}

// Touches reports whether word i follows the one before with nothing between them,
// which happens only where one of them is Unspaced.
func (t *Text) Touches(i int) bool {
	return i > 0 && i < len(t.Words) && t.Words[i-1].End == t.Words[i].Start
}
