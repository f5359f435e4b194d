package track

import "bytes"

// htmlElements hold a page's words, and their names say nothing of those.
var htmlElements = numbered("a abbr article aside b big blockquote body button caption center cite code dd del details dfn dialog div dt em " +
	"figcaption figure font footer form h1 h2 h3 h4 h5 h6 head header html i ins kbd label legend li main mark menu nav noscript option " +
	"output p pre progress q s samp script section select small span strike strong style sub summary sup td template text textarea " +
	"th time title tspan tt u var")

// markedFields reads the XML elements and Python dictionaries in text as fields. The
// caller reads text as it stands too, so they get fields of their own, as in apart.
func (r *reader) markedFields(text []byte) {
	hasElements, hasItems := bytes.Contains(text, []byte("</")), bytes.Contains(text, []byte("{'"))
	if !hasElements && !hasItems {
		return
	}
	fields := r.fields
	r.fields = map[string]*field{}
	if hasElements {
		r.elements(text)
	}
	if hasItems {
		r.items(text)
	}
	r.fields = fields
}

// markedValue reads a short value under a key that is a field's name.
func (r *reader) markedValue(key, value []byte, rec *record) {
	if f := r.field(key); f.plain && len(value) <= longestValue {
		r.value(bytes.TrimSpace(value), f, rec)
	}
}

// elements reads each <key>value</key>. Those that stand side by side are one record.
// encoding/xml cannot serve: the text may be a fragment, or have prose around it.
func (r *reader) elements(text []byte) {
	var rec record
	for {
		_, rest, found := bytes.Cut(text, []byte("<"))
		end := bytes.IndexAny(rest, "<>")
		if !found || end < 0 {
			break
		}
		tag := rest[:end]
		if text = rest[end:]; text[0] == '<' || bytes.HasSuffix(tag, []byte("/")) {
			continue
		}
		if at := bytes.IndexAny(tag, " \t\r\n"); at >= 0 {
			tag = tag[:at]
		}
		value, after, ok := elementText(text[1:], tag)
		if !ok {
			r.finish(&rec)
			continue
		}
		key := tag[bytes.IndexByte(tag, ':')+1:]
		if text = after; htmlElements[string(bytes.ToLower(key))] == 0 {
			r.markedValue(key, value, &rec)
		}
	}
	r.finish(&rec)
}

// elementText returns what stands before the end tag of name, unless that holds elements.
func elementText(text, name []byte) (value, after []byte, ok bool) {
	end := bytes.IndexByte(text, '<')
	if end < 0 {
		return nil, nil, false
	}
	value, after = text[:end], text[end:]
	if data, isData := bytes.CutPrefix(after, []byte("<![CDATA[")); isData {
		if end = bytes.Index(data[:min(len(data), longestValue)], []byte("]]>")); end >= 0 {
			value, after = data[:end], bytes.TrimLeft(data[end+len("]]>"):], " \t\r\n")
		}
	}
	for _, want := range [][]byte{[]byte("</"), name, []byte(">")} {
		if after, ok = bytes.CutPrefix(after, want); !ok {
			break
		}
	}
	return value, after, ok
}

// items reads each 'key': value, as Python prints a dictionary. A brace ends a record.
func (r *reader) items(text []byte) {
	var rec record
	for {
		before, rest, found := bytes.Cut(text, []byte("': "))
		if !found || len(rest) == 0 {
			break
		}
		if bytes.ContainsAny(before, "{}") {
			r.finish(&rec)
		}
		var value []byte
		if quote := rest[0]; quote == '\'' || quote == '"' {
			value, text, _ = bytes.Cut(rest[1:], rest[:1])
		} else {
			value, text = leadingDigits(rest)
			if bytes.HasPrefix(text, []byte(".")) { // an amount, which reads as well in prose
				continue
			}
		}
		r.markedValue(before[bytes.LastIndexByte(before, '\'')+1:], value, &rec)
	}
	r.finish(&rec)
}
