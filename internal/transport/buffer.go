package transport

import (
	"bytes"
	"errors"
	"io"
)

const (
	minChunk = 512
	maxChunk = 1 << 20
)

// A buffer gathers one message in chunks, and counts each against a claim before it is
// allocated. Unlike a slice that doubles, it copies the message once at most.
type buffer struct {
	claim *Claim
	full  [][]byte
	last  []byte
	size  int
}

// room returns free space at the end. If there is none, it adds a chunk of at least want bytes.
func (b *buffer) room(want int) ([]byte, error) {
	if len(b.last) == cap(b.last) {
		n := max(want, min(b.size/2, maxChunk))
		if err := b.claim.grow(n); err != nil {
			return nil, err
		}
		if b.last != nil {
			b.full = append(b.full, b.last)
		}
		b.last = make([]byte, 0, n)
	}
	return b.last[len(b.last):cap(b.last)], nil
}

func (b *buffer) filled(n int) { b.last, b.size = b.last[:len(b.last)+n], b.size+n }

func (b *buffer) write(p []byte) error {
	for len(p) > 0 {
		room, err := b.room(len(p))
		if err != nil {
			return err
		}
		n := copy(room, p)
		b.filled(n)
		p = p[n:]
	}
	return nil
}

// reserve moves what has come so far to a single chunk of total bytes.
func (b *buffer) reserve(total int) error {
	if err := b.claim.grow(total - b.size); err != nil {
		return err
	}
	whole := make([]byte, 0, total)
	for _, chunk := range b.full {
		whole = append(whole, chunk...)
	}
	b.full, b.last = nil, append(whole, b.last...)
	return nil
}

func (b *buffer) bytes() []byte {
	if b.full == nil {
		return b.last
	}
	return bytes.Join(append(b.full, b.last), nil)
}

// readAll reads r to its end. Length is what r is declared to hold, or negative. A
// declared length is only trusted once a quarter of it has come.
func readAll(r io.Reader, length int64, limit int, claim *Claim) ([]byte, error) {
	b := buffer{claim: claim}
	declared := int(length) + 1 // with room for the read that finds the end
	first := minChunk
	if length > 0 {
		first = min(declared, freeBytes/2)
	}
	if err := b.reserve(first); err != nil {
		return nil, err
	}
	for {
		if len(b.last) == cap(b.last) && b.size < declared && b.size >= declared/4 {
			if err := b.reserve(declared); err != nil {
				return nil, err
			}
		}
		room, err := b.room(minChunk)
		if err != nil {
			return nil, err
		}
		n, err := r.Read(room)
		b.filled(n)
		switch {
		case b.size > limit:
			return nil, &TooLarge{Limit: limit}
		case errors.Is(err, io.EOF):
			return b.bytes(), nil
		case err != nil:
			return nil, err
		}
	}
}
