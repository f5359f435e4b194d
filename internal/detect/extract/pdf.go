package extract

import (
	"bytes"
	"encoding/ascii85"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
)

const damagedPDF = "a damaged PDF"

// A pdfObject is a value, with its data if it is a stream.
type pdfObject struct {
	value  any
	stream []byte // as stored
	read   bool   // the stream has been decoded
}

// A pdfFile is read from its start to its end and not through its index, so that the
// objects of earlier revisions are read too.
type pdfFile struct {
	*job
	all     []*pdfObject
	objects map[pdfRef]*pdfObject // the latest of each number
	fonts   map[pdfRef]*pdfFont
	page    pdfPage
}

func (j *job) pdf(data []byte) {
	f := pdfFile{job: j, objects: map[pdfRef]*pdfObject{}, fonts: map[pdfRef]*pdfFont{}}
	if encrypted := f.scan(data); encrypted {
		j.cannotRead("an encrypted PDF")
		return
	}
	pages := 0
	for _, o := range f.all {
		if dict, _ := o.value.(pdfDict); dict["Type"] == pdfName("Page") {
			pages++
			f.readPage(dict)
		}
	}
	for _, o := range f.all {
		f.strings(o.value, "")
		f.leftover(o)
	}
	if j.text(f.page.text); pages == 0 || !bytes.Contains(data, []byte("%%EOF")) {
		j.cannotRead(damagedPDF)
	}
}

// scan collects the objects, and reports whether a trailer says that they are encrypted.
func (f *pdfFile) scan(data []byte) (encrypted bool) {
	var before [2]any
	last := new(pdfObject)
	for l := (pdfLexer{job: f.job, data: data}); l.more(); {
		v := l.value(0)
		switch keyword, _ := v.(pdfKeyword); keyword {
		case "obj":
			v = l.value(0)
			last = f.add(pdfNumber(before[0]), v)
		case "stream":
			dict, _ := last.value.(pdfDict)
			if last.stream = l.stream(pdfNumber(dict["Length"])); dict["Type"] == pdfName("ObjStm") {
				f.unpack(last)
			}
		}
		if dict, _ := v.(pdfDict); dict["Encrypt"] != nil {
			encrypted = true
			f.Unreadable = "an encrypted PDF" // which is why its streams looked damaged
		}
		before = [2]any{before[1], v}
	}
	return encrypted
}

// stream returns the data after the keyword. It takes the stated length only if the stream ends there.
func (l *pdfLexer) stream(length float64) []byte {
	l.skip("\r")
	l.skip("\n")
	data := l.data[l.at:]
	if n := int(length); n > 0 && n < len(data) && bytes.Contains(data[n:min(n+12, len(data))], []byte("endstream")) {
		data = data[:n]
	} else {
		data, _, _ = bytes.Cut(data, []byte("endstream"))
	}
	l.at += len(data)
	return data
}

func (f *pdfFile) add(number float64, value any) *pdfObject {
	f.spend(partCost)
	o := &pdfObject{value: value}
	f.all, f.objects[pdfRef(number)] = append(f.all, o), o
	return o
}

// unpack adds the objects of an object stream (section 7.5.7).
func (f *pdfFile) unpack(o *pdfObject) {
	l := pdfLexer{job: f.job, data: f.decode(o)}
	var numbers []float64
	for count := pdfNumber(f.dict(o.value)["N"]); count > 0 && l.more() && f.spend(8); count-- {
		numbers = append(numbers, pdfNumber(l.value(0)))
		l.value(0) // its offset: the objects follow in this order
	}
	for _, number := range numbers {
		if l.more() {
			f.add(number, l.value(0))
		}
	}
}

func (f *pdfFile) object(v any) *pdfObject {
	if ref, ok := v.(pdfRef); ok && f.objects[ref] != nil {
		return f.objects[ref]
	}
	return &pdfObject{value: v}
}

func (f *pdfFile) dict(v any) pdfDict {
	dict, _ := f.object(v).value.(pdfDict)
	return dict
}

// list returns an array's items, or any other value as the only item.
func (f *pdfFile) list(v any) []any {
	if items, ok := f.object(v).value.([]any); ok || v == nil {
		f.spend(len(items))
		return items
	}
	return []any{v}
}

// decode undoes a stream's filters.
func (f *pdfFile) decode(o *pdfObject) []byte {
	data := o.stream
	if o.read = true; len(bytes.TrimSpace(data)) == 0 || !f.spend(len(data)) {
		return nil
	}
	dict := f.dict(o.value)
	for _, filter := range f.list(dict["Filter"]) {
		var err error
		switch name, _ := f.object(filter).value.(pdfName); name {
		case "FlateDecode", "Fl":
			data, _, err = f.decompress("zlib", data)
		case "ASCII85Decode", "A85":
			data, _, _ = bytes.Cut(bytes.TrimPrefix(data, []byte("<~")), []byte("~"))
			data, err = f.readAll(ascii85.NewDecoder(bytes.NewReader(data)))
		case "ASCIIHexDecode", "AHx":
			data = pdfHex(data)
		default:
			err = errors.ErrUnsupported
		}
		if err != nil {
			f.cannotRead("a PDF that is damaged or has an unusual compression")
		}
	}
	return data
}

func (f *pdfFile) readPage(page pdfDict) {
	resources := page["Resources"]
	for parent, depth := page, 0; resources == nil && depth < 32; depth++ {
		parent = f.dict(parent["Parent"])
		resources = parent["Resources"]
	}
	var content []byte
	for _, part := range f.list(page["Contents"]) {
		o := f.object(part)
		if _, missing := o.value.(pdfRef); missing {
			f.cannotRead(damagedPDF)
		}
		content = append(append(content, f.decode(o)...), '\n')
	}
	f.show(content, f.dict(resources), 0)
	f.page.gap('\n')
}

// leftover reads a stream that no page has used: an attachment, metadata, a form
// field's appearance or a page's earlier content.
func (f *pdfFile) leftover(o *pdfObject) {
	dict, _ := o.value.(pdfDict)
	subtype, _ := dict["Subtype"].(pdfName)
	switch {
	case o.read || o.stream == nil || dict["Type"] == pdfName("XRef"):
	case subtype == "Image", dict["Length1"] != nil, slices.Contains([]pdfName{"Type1C", "CIDFontType0C", "OpenType"}, subtype):
		f.printable(o.stream)
	case subtype == "Form":
		f.show(f.decode(o), f.dict(dict["Resources"]), 0)
	case dict["Type"] == pdfName("EmbeddedFile") || dict["Params"] != nil:
		f.read(f.decode(o))
	default:
		switch data := f.decode(o); {
		case Starts(data):
			f.read(data)
		case subtype == "XML":
			f.tokens(data, func(*tag) {}, f.rest)
		case bytes.Contains(data, []byte("BT")) && IsText(data):
			f.show(data, nil, 0)
		case !bytes.Contains(data, []byte("begincmap")):
			f.printable(data)
		}
	}
}

// strings adds the strings in a value, which stands under key.
func (f *pdfFile) strings(v any, key pdfName) {
	switch v := v.(type) {
	case pdfDict:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			f.strings(v[key], key)
		}
	case []any:
		for _, item := range v {
			f.strings(item, key)
		}
	case []byte:
		if text, ok := bytes.CutPrefix(v, []byte("\xfe\xff")); ok {
			v = appendUTF16(nil, text, binary.BigEndian)
		}
		if key == "V" || key == "Contents" && IsText(v) || key == "URI" { // a form's value, a note or a link
			f.page.gap('\n')
			f.page.text = append(f.page.text, ToUTF8(v)...)
		} else if IsText(v) {
			f.rest(ToUTF8(v))
		}
	}
}
