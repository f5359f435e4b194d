package extract

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// This file decodes a zip member that uses LZMA, following the LZMA SDK's
// lzma-specification.txt. The xz library reads only LZMA2, whose chunks end at 64 KiB.

var errLZMA = errors.New("damaged LZMA data")

// A chance is how likely a bit is to be 0, in 2048ths above one half. So the zero value is a fresh one.
type chance int16

// A rangeDecoder reads bits, each under a chance that it then adapts.
type rangeDecoder struct {
	source      *bytes.Reader
	width, code uint32
	err         error
}

func (d *rangeDecoder) refill() {
	if d.width < 1<<24 {
		c, err := d.source.ReadByte()
		if err != nil {
			d.err = io.ErrUnexpectedEOF
		}
		d.width, d.code = d.width<<8, d.code<<8|uint32(c)
	}
}

func (d *rangeDecoder) bit(c *chance) (bit int) {
	if bound := d.width >> 11 * uint32(1024+*c); d.code < bound {
		d.width = bound
		*c += (1024 - *c) >> 5
	} else {
		d.width, d.code, bit = d.width-bound, d.code-bound, 1
		*c -= (1024 + *c) >> 5
	}
	d.refill()
	return bit
}

// even reads a number whose bits are as likely 0 as 1.
func (d *rangeDecoder) even(bits int) (n int) {
	for range bits {
		if d.width, n = d.width>>1, n<<1; d.code >= d.width {
			d.code, n = d.code-d.width, n|1
		}
		d.refill()
	}
	return n
}

// tree reads a number, highest bit first. backwards is the same bits, lowest first.
func (d *rangeDecoder) tree(chances []chance, bits int) (n, backwards int) {
	n = 1
	for i := range bits {
		bit := d.bit(&chances[n])
		n, backwards = n<<1|bit, backwards|bit<<i
	}
	return n - 1<<bits, backwards
}

type lzmaLengths struct {
	notShort, isLong chance
	short, middle    [16][8]chance
	long             [256]chance
}

// length returns a match's length, less the least that it can be.
func (d *rangeDecoder) length(l *lzmaLengths, place int) int {
	chances, bits, base := l.long[:], 8, 16
	if d.bit(&l.notShort) == 0 {
		chances, bits, base = l.short[place][:], 3, 0
	} else if d.bit(&l.isLong) == 0 {
		chances, bits, base = l.middle[place][:], 3, 8
	}
	n, _ := d.tree(chances, bits)
	return base + n
}

type lzmaDecoder struct {
	rangeDecoder
	out    []byte
	state  int       // sums up the latest packets; below 7, the last was a literal
	recent [4]uint32 // the latest distances, each less one

	literals                 [16][0x300]chance
	isMatch, isLongRepeat    [12][16]chance
	isRepeat                 [12]chance
	isOlder                  [3][12]chance
	slots                    [4][64]chance
	near                     [115]chance
	aligned                  [16]chance
	newLengths, againLengths lzmaLengths
}

// readLZMA returns a member's content (APPNOTE.TXT, section 5.8), and stops once that is longer than limit.
func readLZMA(source *bytes.Reader, limit int) ([]byte, error) {
	const endMarker = 1<<32 - 1
	var header [14]byte // version, size of the properties, properties, and the start of the range code
	if _, err := io.ReadFull(source, header[:]); err != nil || header[2] != 5 || header[9] != 0 {
		return nil, errLZMA
	}
	contextBits, literalBits, placeBits := header[4]%9, header[4]/9%5, header[4]/45
	if contextBits+literalBits > 4 || placeBits > 4 {
		return nil, errors.ErrUnsupported
	}
	d := &lzmaDecoder{rangeDecoder: rangeDecoder{source: source, width: 1<<32 - 1, code: binary.BigEndian.Uint32(header[10:])}}
	var previous byte
	for d.err == nil && len(d.out) <= limit && (d.code != 0 || source.Len() > 0) { // the end marker is optional
		if place := len(d.out) & (1<<placeBits - 1); d.bit(&d.isMatch[d.state][place]) == 0 {
			d.literal(&d.literals[len(d.out)&(1<<literalBits-1)<<contextBits|int(previous>>(8-contextBits))])
		} else if size := d.match(place); d.recent[0] == endMarker {
			break
		} else if int64(d.recent[0]) >= int64(len(d.out)) {
			return d.out, errLZMA
		} else {
			for range size {
				d.out = append(d.out, d.earlier())
			}
		}
		previous = d.out[len(d.out)-1]
	}
	return d.out, d.err
}

// earlier returns the byte at the latest distance.
func (d *lzmaDecoder) earlier() byte { return d.out[len(d.out)-1-int(d.recent[0])] }

func (d *lzmaDecoder) literal(chances *[0x300]chance) {
	n := 1
	if d.state >= 7 { // after a match, the byte that would have continued it predicts this one
		for guess, right := d.earlier(), true; right && n < 0x100; guess <<= 1 {
			bit := d.bit(&chances[(1+int(guess>>7))<<8+n])
			n, right = n<<1|bit, bit == int(guess>>7)
		}
	}
	for n < 0x100 {
		n = n<<1 | d.bit(&chances[n])
	}
	d.out, d.state = append(d.out, byte(n)), [12]int{0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 4, 5}[d.state]
}

// match puts a match's distance first in d.recent, and returns its length.
func (d *lzmaDecoder) match(place int) int {
	state, afterMatch := d.state, d.state/7
	if d.bit(&d.isRepeat[state]) == 0 {
		length := d.length(&d.newLengths, place)
		d.state, d.recent = 7+3*afterMatch, [4]uint32{d.distance(length), d.recent[0], d.recent[1], d.recent[2]}
		return length + 2
	}
	age := 0
	for age < len(d.isOlder) && d.bit(&d.isOlder[age][state]) == 1 {
		age++
	}
	if age == 0 && d.bit(&d.isLongRepeat[state][place]) == 0 {
		d.state = 9 + 2*afterMatch
		return 1
	}
	distance := d.recent[age]
	copy(d.recent[1:], d.recent[:age])
	d.state, d.recent[0] = 8+3*afterMatch, distance
	return d.length(&d.againLengths, place) + 2
}

func (d *lzmaDecoder) distance(length int) uint32 {
	slot, _ := d.tree(d.slots[min(length, 3)][:], 6)
	if slot < 4 {
		return uint32(slot)
	}
	bits := slot>>1 - 1
	base, chances := (2|slot&1)<<bits, d.aligned[:]
	if slot < 14 {
		chances = d.near[base-slot:]
	} else {
		base, bits = base+d.even(bits-4)<<4, 4
	}
	_, low := d.tree(chances, bits)
	return uint32(base + low)
}
