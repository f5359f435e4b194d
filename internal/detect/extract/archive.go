package extract

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// decompress returns the content of the stream that data starts with, and how much of
// data that took. After an error it returns what came before the damage.
func (j *job) decompress(method string, data []byte) (content []byte, used int, err error) {
	// These count the memory that a decompressor sets up, which a tiny stream can demand.
	const setupCost, windowCost = 1 << 10, 256 << 10
	var r io.Reader
	source, cost := bytes.NewReader(data), setupCost
	switch method {
	case "deflate":
		r = flate.NewReader(source)
	case "zlib":
		r, err = zlib.NewReader(source)
	case "gzip":
		var z *gzip.Reader
		if z, err = gzip.NewReader(source); err == nil {
			z.Multistream(false)
			j.rest([]byte(z.Name + " " + z.Comment + " " + string(z.Extra)))
			r = z
		}
	case "bzip2":
		r, cost = bzip2.NewReader(source), windowCost
	case "xz":
		cost = windowCost
		r, err = xz.NewReader(source, maxBytes)
	case "zstd":
		var z *zstd.Decoder
		if z, err = zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(maxBytes)); err == nil {
			defer z.Close()
			r, cost = z, windowCost
		}
	default:
		err = errors.ErrUnsupported
	}
	if j.spend(cost) && err == nil {
		content, err = j.readAll(r)
	}
	return content, len(data) - source.Len(), err
}

// compressed reads a compressed stream, and returns what follows it.
func (j *job) compressed(method string, data []byte) (after []byte) {
	content, used, err := j.decompress(method, data)
	members := [][]byte{content} // of a gzip file, which are one text (RFC 1952, section 2.2)
	for err == nil && method == "gzip" && bytes.HasPrefix(data[used:], []byte("\x1f\x8b\x08")) && j.spend(0) {
		data = data[used:]
		content, used, err = j.decompress(method, data)
		members = append(members, content)
	}
	if len(members) > 1 && j.spend(0) {
		content = bytes.Join(members, nil)
	}
	if j.read(content); err != nil {
		j.cannotRead("a damaged " + method + " file")
	}
	return data[max(used, 1):]
}

// tar reads an archive, and returns what follows it.
func (j *job) tar(data []byte) (after []byte) {
	source := bytes.NewReader(data)
	for archive := tar.NewReader(source); j.spend(partCost); {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return bytes.TrimLeft(data[len(data)-source.Len():], "\x00")
		}
		if header != nil {
			j.rest([]byte(header.Name + " " + header.Linkname))
			start := len(data) - source.Len()
			var size int64
			if size, err = io.Copy(io.Discard, io.LimitReader(archive, int64(len(data)))); int(size) > len(data)-source.Len()-start {
				j.spend(int(size)) // a sparse member's holes
			}
			j.read(data[start : len(data)-source.Len()])
		}
		if err != nil {
			j.cannotRead("a damaged tar archive")
			break
		}
	}
	j.printable(data[len(data)-source.Len():])
	return nil
}

// The layout of a member's local header (APPNOTE.TXT, sections 4.3.7 and 4.4).
const (
	zipHeaderSize = 30
	zipEncrypted  = 1 << 0
	zipSizesAfter = 1 << 3
)

var zipMethods = map[uint16]string{zip.Deflate: "deflate", 12: "bzip2", 93: "zstd", 95: "xz"}

// isZipMember tells a local header from its four first bytes occurring by chance.
func isZipMember(data []byte) bool {
	return len(data) >= zipHeaderSize && data[8] < 100 && data[9] == 0 && data[27] < 16
}

// nextZipMember returns the offset of the first local header in data[from:], or len(data).
func nextZipMember(data []byte, from int) int {
	for {
		n := bytes.Index(data[from:], []byte(zipMagic))
		if n < 0 {
			return len(data)
		}
		if from += n; isZipMember(data[from:]) {
			return from
		}
		from++
	}
}

// zip reads every member that has a local header, listed or not, and then any that the
// central directory describes in another way.
func (j *job) zip(data []byte) {
	var book workbook
	methods := map[int64]uint16{} // by the offset of a member's data
	for at := 0; at < len(data) && j.spend(partCost); {
		header := data[at:]
		flags, method := binary.LittleEndian.Uint16(header[6:]), binary.LittleEndian.Uint16(header[8:])
		nameEnd := min(at+zipHeaderSize+int(binary.LittleEndian.Uint16(header[26:])), len(data))
		start := min(nameEnd+int(binary.LittleEndian.Uint16(header[28:])), len(data))
		j.rest(ToUTF8(data[at+zipHeaderSize : nameEnd]))
		j.printable(data[nameEnd:start])
		size := int64(binary.LittleEndian.Uint32(header[18:]))
		if method == zip.Store && (flags&zipSizesAfter != 0 && size == 0 || size == 1<<32-1) {
			size = j.storedSize(data[start:])
		}
		methods[int64(start)] = method
		end := start + j.zipMember(&book, flags, method, data[start:], size)
		at = nextZipMember(data, end)
		j.printable(data[end:at])
	}
	if directory, _ := zip.NewReader(bytes.NewReader(data), int64(len(data))); directory != nil && j.spend(len(directory.File)*partCost) {
		for _, f := range directory.File {
			start, err := f.DataOffset()
			if method, ok := methods[start]; err == nil && start <= int64(len(data)) && (!ok || method != f.Method || f.Flags&zipEncrypted != 0) && j.spend(len(data)-int(start)) {
				j.zipMember(&book, f.Flags, f.Method, data[start:], int64(min(f.CompressedSize64, 1<<32)))
			}
		}
	}
	j.workbook(&book)
}

// storedSize finds the end of an uncompressed member whose size is written after it.
func (j *job) storedSize(data []byte) int64 {
	for at := 0; ; at++ {
		n := bytes.Index(data[at:], []byte("PK\x07\x08"))
		if at += n; n < 0 || at+12 > len(data) {
			j.spend(len(data))
			return int64(nextZipMember(data, 0))
		}
		if int(binary.LittleEndian.Uint32(data[at+8:])) == at {
			return int64(at)
		}
	}
}

// zipMember reads the member that data starts with, and returns its length. Only an
// uncompressed one is taken at its stated size.
func (j *job) zipMember(book *workbook, flags, method uint16, data []byte, size int64) (used int) {
	var content []byte
	var err error
	switch {
	case flags&zipEncrypted != 0:
		j.cannotRead("an encrypted zip archive")
		return 0
	case method == zip.Store:
		used = int(min(size, int64(len(data))))
		if content = data[:used]; int64(used) < size {
			err = io.ErrUnexpectedEOF
		}
	case size == 0 && flags&zipSizesAfter == 0 && bytes.HasPrefix(data, []byte("PK")): // empty
	default:
		if method != zip.Deflate && size > 0 { // the other decompressors read past their end
			data = data[:min(size, int64(len(data)))]
		}
		content, used, err = j.decompress(zipMethods[method], data)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		j.cannotRead("a zip archive with an unusual compression")
	} else if err != nil {
		j.cannotRead("a damaged zip archive")
	}
	if !book.take(content) {
		j.read(content)
	}
	return used
}
