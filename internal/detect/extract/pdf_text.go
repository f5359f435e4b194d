package extract

import "math"

// A pdfPage turns placed glyphs into lines of words (ISO 32000-1, section 9.4).
type pdfPage struct {
	page
	pdfStyle
	line    matrix  // the text line matrix
	advance float64 // along the line, in text space
	x, y    float64 // where the last glyph ended
	guessed float64 // how much of the last string's width was a guess
}

// A pdfStyle is the part of the graphics state that matters for reading.
type pdfStyle struct {
	font                            *pdfFont
	size, leading, spacing, wordGap float64
	transform                       matrix // from user space to the page
}

// A matrix is a transformation of the plane (section 8.3.4).
type matrix [6]float64

var identity = matrix{1, 0, 0, 1}

func matrixOf(args [6]any) (m matrix) {
	for i, arg := range args {
		m[i] = pdfNumber(arg)
	}
	return m
}

// then returns the transformation that applies m and then n.
func (m matrix) then(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

func (p *pdfPage) move(x, y float64) {
	p.line, p.advance = matrix{1, 0, 0, 1, x, y}.then(p.line), 0
}

func (p *pdfPage) position() (x, y float64) {
	m := p.line.then(p.transform)
	return m[4] + p.advance*m[0], m[5] + p.advance*m[1]
}

// separate writes what the distance from the last glyph stands for.
func (p *pdfPage) separate() {
	x, y := p.position()
	dx, dy, m := x-p.x, y-p.y, p.line.then(p.transform)
	em := (m[0]*m[0] + m[1]*m[1]) * math.Abs(p.size)
	along, across := (dx*m[0]+dy*m[1])/em, (dy*m[0]-dx*m[1])/em
	switch {
	case math.Abs(across) > 0.5 || along < -1-p.guessed:
		p.gap('\n')
	case along > 1+p.guessed:
		p.gap('\t')
	case along > 0.17+p.guessed:
		p.gap(' ')
	}
}

func (f *pdfFile) write(codes []byte) {
	p := &f.page
	p.separate()
	font, before := p.font, len(p.text)
	if font == nil {
		font = &pdfFont{codeSize: 1}
	}
	for p.guessed = 0; len(codes) >= font.codeSize && len(p.text)-before <= f.left; codes = codes[font.codeSize:] {
		code := pdfCode(codes[:font.codeSize])
		var known bool
		if p.text, known = font.appendText(p.text, code); !known {
			f.cannotRead("a PDF whose fonts do not say what their letters are")
		}
		width, ok := font.widths[code]
		if !ok {
			width = font.usualWidth
		}
		if width == 0 && !ok {
			width, p.guessed = 0.5, min(p.guessed+0.3, 0.5)
		}
		if p.advance += width*p.size + p.spacing; code == ' ' && font.codeSize == 1 {
			p.advance += p.wordGap
		}
	}
	f.spend(len(p.text) - before)
	p.x, p.y = p.position()
}

// show adds the text that a content stream draws.
func (f *pdfFile) show(content []byte, resources pdfDict, depth int) {
	const deepest = 64 // saved states
	var operands []any
	var saved []pdfStyle
	outer := f.page.pdfStyle
	defer func() { f.page.pdfStyle = outer }()
	f.page.transform = identity
	f.page.gap('\n')
	for l := (pdfLexer{job: f.job, data: content}); l.more(); {
		v := l.value(0)
		operator, ok := v.(pdfKeyword)
		if !ok {
			operands = append(operands[max(len(operands)-5, 0):], v)
			continue
		}
		var args [6]any
		copy(args[:], operands)
		name, _ := args[0].(pdfName)
		switch operands = operands[:0]; {
		case operator == "q" && len(saved) < deepest:
			saved = append(saved, f.page.pdfStyle)
		case operator == "Q" && len(saved) > 0:
			f.page.pdfStyle, saved = saved[len(saved)-1], saved[:len(saved)-1]
		case operator == "Tf":
			f.page.font, f.page.size = f.font(f.dict(resources["Font"])[name]), pdfNumber(args[1])
		case operator == "Do":
			form := f.object(f.dict(resources["XObject"])[name])
			if dict := f.dict(form.value); dict["Subtype"] == pdfName("Form") && !form.read && depth < maxDepth {
				inner := f.dict(dict["Resources"])
				if inner == nil {
					inner = resources
				}
				f.show(f.decode(form), inner, depth+1)
			}
		case operator == "ID": // an inline image's data, up to "EI"
			for l.at < len(content) && (!pdfSpace[content[l.at-1]] || !l.skip("EI")) {
				l.at++
			}
		default:
			f.textOperator(operator, args)
		}
	}
}

func (f *pdfFile) textOperator(operator pdfKeyword, args [6]any) {
	p := &f.page
	switch first, second := pdfNumber(args[0]), pdfNumber(args[1]); operator {
	case "BT":
		p.line, p.advance = identity, 0
	case "cm":
		p.transform = matrixOf(args).then(p.transform)
	case "Tm":
		p.line, p.advance = matrixOf(args), 0
	case "TD":
		p.leading = -second
		p.move(first, second)
	case "Td":
		p.move(first, second)
	case "TL":
		p.leading = first
	case "Tc":
		p.spacing = first
	case "Tw":
		p.wordGap = first
	case "T*", "'", `"`:
		p.move(0, -p.leading)
		p.gap('\n')
		f.writeAll(args[:])
	case "Tj":
		f.writeAll(args[:1])
	case "TJ":
		f.writeAll(f.list(args[0]))
	}
}

// writeAll writes strings, and moves back by the numbers between them.
func (f *pdfFile) writeAll(items []any) {
	for _, item := range items {
		switch item := item.(type) {
		case []byte:
			f.write(item)
		case float64:
			f.page.advance, f.page.guessed = f.page.advance-item/1000*f.page.size, 0
		}
	}
}
