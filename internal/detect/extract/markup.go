package extract

import (
	"bytes"
	"regexp"
	"slices"

	"golang.org/x/net/html"
)

var officeNamespaces = []string{"//schemas.openxmlformats.org/", "//purl.oclc.org/ooxml/", "//schemas.microsoft.com/office/", "urn:oasis:names:tc:opendocument:"}

// rootTag matches XML up to the local name of its first element.
const rootTag = `^\x{FEFF}?\s*(?:<\?[^>]*>\s*)?<(?:\w+:)?`

// officeFurniture matches the parts that come from a template, or from the program that saved the file.
var officeFurniture = regexp.MustCompile(rootTag + `(?:sldMaster|sldLayout|notesMaster|handoutMaster|theme|Properties|coreProperties|document-meta|document-settings)[\s>]`)

// isOfficeXML reports whether data is a part of an Office Open XML or OpenDocument file.
func isOfficeXML(data []byte) bool {
	head := bytes.TrimLeft(data[:min(len(data), 4096)], "\uFEFF \r\n")
	return len(head) > 0 && head[0] == '<' && slices.ContainsFunc(officeNamespaces, func(name string) bool { return bytes.Contains(head, []byte(name)) })
}

// A tag is the start or the end of an element. An empty element gives both.
type tag struct {
	name       string // in lower case, without its prefix
	end        bool
	attributes [][2][]byte // names like the tag's, and values
}

func (t *tag) get(name string) []byte {
	for _, a := range t.attributes {
		if string(a[0]) == name {
			return a[1]
		}
	}
	return nil
}

func localName(name []byte) []byte { return name[bytes.IndexByte(name, ':')+1:] }

// tokens reads XML or HTML, however malformed. Comments and attributes also go to Rest.
func (j *job) tokens(data []byte, onTag func(*tag), onText func([]byte)) {
	z := html.NewTokenizer(bytes.NewReader(data))
	z.AllowCDATA(true)
	var t tag
	for j.spend(0) {
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			return
		case html.TextToken:
			onText(z.Text())
		case html.CommentToken, html.DoctypeToken:
			j.rest(z.Text())
		default:
			name, more := z.TagName()
			t = tag{string(localName(name)), kind == html.EndTagToken, t.attributes[:0]}
			for more {
				var key, value []byte
				key, value, more = z.TagAttr()
				t.attributes = append(t.attributes, [2][]byte{localName(key), value})
				j.rest(withoutSchemaHost(key, value))
			}
			if kind == html.SelfClosingTagToken || t.name != "script" && t.name != "style" {
				z.NextIsNotRawText()
			}
			if onTag(&t); kind == html.SelfClosingTagToken {
				t.end = true
				onTag(&t)
			}
		}
	}
}

// withoutSchemaHost keeps a namespace's name from being taken for a link.
func withoutSchemaHost(key, value []byte) []byte {
	if rest, ok := bytes.CutPrefix(value, []byte("http://")); ok && (bytes.HasPrefix(key, []byte("xmlns")) || bytes.HasPrefix(rest, []byte("schemas."))) {
		return bytes.ReplaceAll(rest, []byte("."), []byte(" "))
	}
	return value
}

// A page gathers running text and tables.
type page struct {
	text  []byte
	cells int // how many are open: tables may nest
	start int // of the outermost open cell
	row   int // cells so far
}

func (p *page) gap(c byte) {
	if p.cells > 0 {
		c = ' '
	}
	if n := len(p.text); n > 0 && p.text[n-1] != '\n' && p.text[n-1] != c {
		p.text = append(p.text, c)
	}
}

func (p *page) openCell() {
	if p.cells++; p.cells > 1 {
		p.gap(' ')
		return
	}
	if p.row++; p.row > 1 {
		p.text = append(p.text, ',')
	}
	p.start = len(p.text)
}

func (p *page) closeCell() {
	if p.cells == 0 {
		return
	}
	if p.cells--; p.cells > 0 {
		return
	}
	cell := bytes.TrimSpace(p.text[p.start:])
	if bytes.ContainsAny(cell, ",\"\r\n") {
		cell = slices.Concat([]byte(`"`), bytes.ReplaceAll(bytes.Join(bytes.Fields(cell), []byte(" ")), []byte(`"`), []byte(`""`)), []byte(`"`))
	}
	p.text = append(p.text[:p.start], cell...)
}

// endRow ends a row or a line.
func (p *page) endRow() {
	if p.gap('\n'); p.cells == 0 {
		p.row = 0
	}
}

// markup returns the text of an office document's XML, or of HTML, with its runs
// joined. Links, if not nil, gets the targets of its links.
func (j *job) markup(data []byte, links *[]byte) []byte {
	var p page
	hidden := false // in an element whose text is not for reading
	j.tokens(data, func(t *tag) {
		switch t.name {
		case "r", "t", "rpr", "span", "a", "b", "i", "u", "em", "strong", "font", "mark", "small", "sub", "sup", "wbr", "code", "ins", "del":
			if href := t.get("href"); links != nil && !t.end && href != nil {
				*links = append(append(*links, href...), '\n')
			}
		case "tc", "td", "th", "table-cell", "covered-table-cell":
			if t.end {
				p.closeCell()
			} else {
				p.openCell()
			}
		case "tr", "table-row":
			p.endRow()
		case "tbl", "table":
			if p.endRow(); p.cells == 0 {
				p.text = append(p.text, '\n')
			}
		case "tab", "s":
			p.gap(' ')
		case "nobreakhyphen":
			p.gap('-')
		case "script", "style", "instrtext", "deltext", "posoffset", "tablestyleid", "attrname", "binary-data":
			hidden = !t.end
		case "encryption-data":
			j.cannotRead("an encrypted document")
		case "p", "h", "br", "cr", "line-break", "div", "li", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6", "title", "creator", "lastmodifiedby",
			"subject", "description", "keywords", "created", "modified", "date", "v", "lpstr", "lpwstr", "author", "text", "section", "option", "label", "button":
			p.gap('\n')
		case "relationship":
			if !t.end && string(t.get("targetmode")) == "External" {
				p.text = append(append(p.text, t.get("target")...), '\n')
			}
		}
	}, func(text []byte) {
		switch blank := len(bytes.TrimSpace(text)) == 0; {
		case hidden:
			j.rest(text)
		case blank && (p.cells == 0 && p.row > 0 || links == nil && bytes.IndexByte(text, '\n') >= 0): // indentation
		default:
			p.text = append(p.text, text...)
		}
	})
	return p.text
}

// IsHTML reports whether text has the closing tag of a common HTML element.
func IsHTML(text []byte) bool {
	for {
		_, after, ok := bytes.Cut(text, []byte("</"))
		if !ok {
			return false
		}
		name, _, _ := bytes.Cut(after[:min(len(after), 8)], []byte(">"))
		switch string(bytes.ToLower(name)) {
		case "p", "a", "b", "i", "em", "strong", "span", "div", "td", "li", "dd", "h1", "h2", "h3", "body", "html":
			return true
		}
		text = after
	}
}

// HTML returns the text between a page's tags, with tables as CSV, and then the targets of its links.
func HTML(data []byte) []byte {
	j := job{File: new(File)}
	links := []byte{'\n'}
	text := j.markup(data, &links)
	return append(text, links...)
}
