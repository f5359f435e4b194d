package extract

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// A format is known by the bytes that its files start with.
type format struct {
	name, magic string
	confirm     func(data []byte) bool // for a magic that chance or prose could give
	closed      string                 // describes a file that is known but cannot be opened
}

const zipMagic = "PK\x03\x04"

var formats = []format{
	{name: "zip", magic: zipMagic, confirm: isZipMember},
	{name: "gzip", magic: "\x1f\x8b\x08", confirm: func(d []byte) bool { return d[3] < 32 && (d[8]&^6 == 0 && (d[9] < 20 || d[9] == 255) || isGzip(d)) }},
	{name: "bzip2", magic: "BZh", confirm: func(d []byte) bool { return string(d[4:10]) == "1AY&SY" }},
	{name: "xz", magic: "\xfd7zXZ\x00"},
	{name: "zstd", magic: "\x28\xb5\x2f\xfd"},
	{name: "pdf", magic: "%PDF-", confirm: func(d []byte) bool { return d[6] == '.' && (d[8] <= ' ' || d[8] == '%') }},
	{name: "rtf", magic: `{\rtf1`},
	{name: "7z", magic: "7z\xbc\xaf\x27\x1c", closed: "a 7z archive"},
	{name: "rar", magic: "Rar!\x1a\x07", closed: "a RAR archive"},
	{name: "cab", magic: "MSCF\x00\x00\x00\x00", closed: "a cabinet archive"},
	{name: "lz4", magic: "\x04\x22\x4d\x18", confirm: func(d []byte) bool { return d[4]>>6 == 1 }, closed: "an LZ4 file"},
	{name: "lzip", magic: "LZIP\x01", closed: "an lzip file"},
	{name: "parquet", magic: "PAR1\x15", closed: "a Parquet file"},
	{name: "ole", magic: "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", closed: "an encrypted or old binary Office document"},
	{name: "openssl", magic: "Salted__", confirm: func(d []byte) bool { return !utf8.Valid(d) }, closed: "an encrypted file"},
	{name: "age", magic: "age-encryption.org/v1\n->", closed: "an encrypted file"},
}

// These have no magic at their start.
var (
	tarFormat   = format{name: "tar"}
	zlibFormat  = format{name: "zlib"}
	emailFormat = format{name: "email"}
	utf16Format = format{name: "utf-16"}
)

// startsMagic says which pairs of bytes start a magic, as a bit for each pair.
var startsMagic = func() (set [1 << 10]uint64) {
	for _, f := range formats {
		pair := binary.BigEndian.Uint16([]byte(f.magic))
		set[pair>>6] |= 1 << (pair & 63)
	}
	return set
}()

// Find returns where in data a file starts that Read would open, or -1. It is fast
// enough to call on anything.
func Find(data []byte) int {
	if at, f := find(data); f != nil {
		return at
	}
	return -1
}

// Starts reports whether data is the start of a file that Read would open. It looks
// only at the first bytes, or at an email's header.
func Starts(data []byte) bool { return formatOf(data) != nil }

const shortestFile = 12

// find allows for a few bytes before a file, such as a word that was decoded with it,
// and for any amount before a zip archive, since programs read those from the end.
func find(data []byte) (int, *format) {
	const lead = 96
	if f := formatOf(data); f != nil {
		return 0, f
	}
	for at := 1; at < min(lead, len(data)-shortestFile); at++ {
		// Text may mention the magics that are text themselves.
		if f := byMagic(data[at:]); f != nil && (f.name != "pdf" && f.name != "rtf" || !utf8.Valid(data[:at]) || len(bytes.Trim(data[:at], "\uFEFF \r\n")) == 0) {
			return at, f
		}
	}
	const longestEnd = 22 + 1<<16 // the record that ends a zip archive
	if len(data) > lead && bytes.Contains(data[max(len(data)-longestEnd, 0):], []byte("PK\x05\x06")) {
		if at := nextZipMember(data, 0); at < len(data) {
			return at, &formats[0]
		}
	}
	return 0, nil
}

func formatOf(data []byte) *format {
	if len(data) < shortestFile {
		return nil
	}
	if len(data) >= 512 && string(data[257:262]) == "ustar" && data[262] <= ' ' && bytes.IndexByte(data[:257], 0) >= 0 {
		return &tarFormat
	}
	switch f := byMagic(data); {
	case f != nil:
		return f
	case data[0]&0x8F == 8 && data[1]&0x20 == 0 && binary.BigEndian.Uint16(data)%31 == 0 && isZlib(data):
		return &zlibFormat
	case utf16Order(data) != nil:
		return &utf16Format
	case isEmail(data):
		return &emailFormat
	}
	return nil
}

func byMagic(data []byte) *format {
	if pair := binary.BigEndian.Uint16(data); startsMagic[pair>>6]>>(pair&63)&1 == 0 {
		return nil
	}
	for i := range formats {
		if f := &formats[i]; bytes.HasPrefix(data, []byte(f.magic)) && (f.confirm == nil || f.confirm(data)) {
			return f
		}
	}
	return nil
}

// isZlib tries the stream, because its header is two bytes that often occur by chance.
func isZlib(data []byte) bool {
	r, err := zlib.NewReader(bytes.NewReader(data))
	return err == nil && givesData(r)
}

// givesData reports whether a decompressor ends well, or goes on for longer than it
// does on random bytes.
func givesData(r io.Reader) bool {
	const enough = 4 << 10
	n, err := io.CopyN(io.Discard, r, enough)
	return n > 0 && (err == nil || err == io.EOF) //nolint:errorlint // an unexpected EOF is a failure
}

// utf16Order returns the byte order of data if it starts as UTF-16 text: with a byte
// order mark, or with ASCII characters.
func utf16Order(data []byte) binary.ByteOrder {
	var order binary.ByteOrder = binary.LittleEndian
	if data[0] == 0xFE || data[0] == 0 {
		order = binary.BigEndian
	} else if data[0] != 0xFF && data[1] != 0 {
		return nil
	}
	marked, ascii, units := order.Uint16(data) == 0xFEFF, 0, min(len(data)/2, 64)
	for i := range units {
		switch r := rune(order.Uint16(data[2*i:])); {
		case isControl(r), unicode.Is(unicode.Co, r), r >= 0xFFFE:
			return nil
		case r < utf8.RuneSelf:
			ascii++
		}
	}
	if !marked && ascii*4 < units*3 {
		return nil
	}
	return order
}

func fromUTF16(data []byte) []byte {
	return bytes.TrimPrefix(appendUTF16(nil, data, utf16Order(data)), []byte("\uFEFF"))
}

func appendUTF16(out, data []byte, order binary.ByteOrder) []byte {
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) && len(data) >= 4 {
			if pair := utf16.DecodeRune(r, rune(order.Uint16(data[2:]))); pair != utf8.RuneError {
				r, data = pair, data[2:]
			}
		}
		out = utf8.AppendRune(out, r)
	}
	return out
}

// isGzip tries a stream whose header is not one that programs write.
func isGzip(data []byte) bool {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return false
	}
	r.Multistream(false)
	return givesData(r)
}
