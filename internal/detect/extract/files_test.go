package extract_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"mime/quotedprintable"
	"strings"
	"unicode/utf16"

	"github.com/klauspost/compress/zstd"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func through[W io.WriteCloser](wrap func(io.Writer) W, s string) string {
	var b strings.Builder
	w := wrap(&b)
	must(io.WriteString(w, s))
	must(0, w.Close())
	return b.String()
}

func gzipped(s string) string { return through(gzip.NewWriter, s) }
func zlibbed(s string) string { return through(zlib.NewWriter, s) }

// zipped takes names and contents in turn.
func zipped(method uint16, members ...string) string {
	var b strings.Builder
	w := zip.NewWriter(&b)
	for ; len(members) > 0; members = members[2:] {
		must(io.WriteString(must(w.CreateHeader(&zip.FileHeader{Name: members[0], Method: method})), members[1]))
	}
	must(0, w.Close())
	return b.String()
}

func tarred(s string) string {
	return through(func(out io.Writer) *tar.Writer {
		w := tar.NewWriter(out)
		must(0, w.WriteHeader(&tar.Header{Name: "a.txt", Size: int64(len(s))}))
		return w
	}, s)
}

func wide(order binary.AppendByteOrder, s string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

// runs cuts s into pieces of three characters, and writes each in a format.
func runs(format, s string) (out string) {
	for rest := []rune(s); len(rest) > 0; rest = rest[min(3, len(rest)):] {
		out += fmt.Sprintf(format, string(rest[:min(3, len(rest))]))
	}
	return out
}

func docx(s string) string {
	return zipped(zip.Deflate, "word/document.xml", `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:p>`+
		runs(`<w:r><w:rPr><w:b/></w:rPr><w:t>%s</w:t></w:r>`, s)+`</w:p></w:document>`)
}

func pdf(font, content, extra string) string {
	stream := func(s string) string {
		return fmt.Sprintf("<</Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream", len(zlibbed(s)), zlibbed(s))
	}
	return "%PDF-1.7\n1 0 obj<</Type/Page/Resources<</Font<</F1 2 0 R>>>>/Contents 3 0 R>>endobj\n2 0 obj<<" + font + ">>endobj\n3 0 obj" +
		stream("BT /F1 12 Tf "+content+" ET") + "\nendobj\n4 0 obj" + stream("1 beginbfrange <0100> <01FF> <0000> endbfrange") + "\nendobj\ntrailer<<" + extra + ">>\n%%EOF\n"
}

func glyphs(s string) (out string) {
	for _, r := range s {
		out += fmt.Sprintf("<01%02X> Tj 6 0 Td ", r)
	}
	return out
}

func email(encoding, body string) string {
	return "Subject: notes\r\nContent-Type: multipart/mixed; boundary=cut\r\n\r\n--cut\r\nContent-Transfer-Encoding: " + encoding + "\r\n\r\n" + body + "\r\n--cut--\r\n"
}

func noise(size int) string {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{1}).Read(data))
	return string(data)
}

// forms writes a line of text into each kind of file.
var forms = map[string]func(string) string{
	"gzip":         gzipped,
	"gzip members": func(s string) string { return gzipped(s[:len(s)/2]) + gzipped(s[len(s)/2:]) },
	"zlib":         zlibbed,
	"zstd": func(s string) string {
		return through(func(w io.Writer) *zstd.Encoder { return must(zstd.NewWriter(w)) }, s)
	},
	"tar.gz":     func(s string) string { return gzipped(tarred(s)) },
	"zip":        func(s string) string { return zipped(zip.Deflate, "dir/", "", "a.png", noise(500), "b.txt", s) },
	"stored zip": func(s string) string { return zipped(zip.Store, "a.docx", docx(s)) },
	"zip with no directory": func(s string) string {
		members, _, _ := strings.Cut(zipped(zip.Deflate, "a", s), "PK\x01\x02")
		return members
	},
	"docx": docx,
	"xlsx": func(s string) string {
		return zipped(zip.Deflate, "s1", `<worksheet><row><c r="B1" t="s"><v>0</v></c></row></worksheet>`, "s2", "<sst><si>"+runs("<r><t>%s</t></r>", s)+"</si></sst>")
	},
	"pptx": func(s string) string {
		return zipped(zip.Deflate, "slide", `<p:sld xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"><a:p>`+runs("<a:r><a:t>%s</a:t></a:r>", s)+"</a:p></p:sld>")
	},
	"odt": func(s string) string {
		return zipped(zip.Deflate, "content.xml", `<o xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><text:p>`+runs("<text:span>%s</text:span>", s)+"</text:p></o>")
	},
	"rtf": func(s string) string {
		return `{\rtf1{\fonttbl{\f0 Arial;}}` + strings.ReplaceAll(runs(`{\b %s}`, s), "é", `\u233\'e9`) + "}"
	},
	"kerned pdf": func(s string) string {
		return pdf("", "["+strings.NewReplacer(" ", ")-300(", "é", `\351`).Replace(runs("(%s)12", s))+"]TJ", "")
	},
	"mapped pdf":   func(s string) string { return pdf("/ToUnicode 4 0 R/DescendantFonts[<</DW 500>>]", glyphs(s), "") },
	"utf-16":       func(s string) string { return wide(binary.LittleEndian, "\uFEFF"+s) },
	"bare utf-16":  func(s string) string { return wide(binary.BigEndian, s) },
	"base64 email": func(s string) string { return email("base64", runs("%s\r\n", b64(s))) },
	"quoted email": func(s string) string {
		return email("quoted-printable", through(quotedprintable.NewWriter, strings.Repeat("-", 45)+" "+s))
	},
	"nested": func(s string) string { return gzipped(email("base64", b64(zipped(zip.Deflate, "a", docx(s))))) },
}

// unreadable has files whose text cannot be extracted, by the reason that is given.
var unreadable = map[string]string{
	"a damaged zip archive":    docx(strings.Repeat("some words ", 20))[:120],
	"an encrypted zip archive": strings.Replace(docx("some words"), "PK\x03\x04\x14\x00\x08", "PK\x03\x04\x14\x00\x09", 1),
	"a damaged gzip file":      gzipped(noise(300))[:200],
	"an encrypted PDF":         pdf("", "(x)Tj", "/Encrypt 9 0 R"),
	"a 7z archive":             zipped(zip.Deflate, "a", "7z\xbc\xaf\x27\x1c"+noise(99)),
	"a RAR archive":            "Rar!\x1a\x07\x01\x00" + noise(99),
	"a PDF whose fonts do not say what their letters are": pdf("/DescendantFonts[<<>>]", glyphs("some words"), ""),
}

func joined(texts [][]byte) string { return string(bytes.Join(texts, []byte("\n"))) }
