package capability

import (
	"errors"
	"time"

	"github.com/biscuit-auth/biscuit-go/v2"
	"github.com/biscuit-auth/biscuit-go/v2/datalog"
	"github.com/biscuit-auth/biscuit-go/v2/pb"
	"google.golang.org/protobuf/proto"
)

// A block states its limits as facts. It may hold no Datalog checks or rules: a
// holder could write one that runs for hours, and the library puts no limit on
// the time that a check takes.
const (
	factVersion = "crosswire"
	factCaller  = "caller"
	factFlow    = "flow"
	factPeer    = "peer"
	factMethod  = "method"
	factTool    = "tool"
	factArg     = "arg"
	factTask    = "task"
	factExpires = "expires"
	factDepth   = "depth"

	formatVersion = 1
	latestExpiry  = 1 << 37 // in Unix seconds: the year 6325
)

var (
	errDamaged = errors.New("the token is damaged")
	errUnknown = errors.New("the token holds a limit that this version does not know; narrow tokens with `crosswire token attenuate`")
)

func fact(name string, terms ...biscuit.Term) biscuit.Fact {
	return biscuit.Fact{Predicate: biscuit.Predicate{Name: name, IDs: terms}}
}

func (l *Limits) facts() []biscuit.Fact {
	facts := []biscuit.Fact{fact(factVersion, biscuit.Integer(formatVersion))}
	add := func(name string, values ...string) {
		for _, value := range values {
			facts = append(facts, fact(name, biscuit.String(value)))
		}
	}
	add(factPeer, l.Peers...)
	add(factMethod, l.Methods...)
	add(factTool, l.Tools...)
	if l.Task != "" {
		add(factTask, l.Task)
	}
	for _, a := range l.Args {
		facts = append(facts, fact(factArg, biscuit.String(a.Tool), biscuit.String(a.Path), biscuit.String(a.Value)))
	}
	if !l.Expires.IsZero() {
		facts = append(facts, fact(factExpires, biscuit.Date(l.Expires)))
	}
	if l.Depth != nil {
		facts = append(facts, fact(factDepth, biscuit.Integer(*l.Depth)))
	}
	return facts
}

// A reader turns blocks into a grant. A block can name only the symbols of
// itself and those before it, so a later one cannot change what it says.
type reader struct {
	grant   *Grant
	symbols *datalog.SymbolTable
}

func (r *reader) block(id string, raw []byte) error {
	var block pb.Block
	if proto.Unmarshal(raw, &block) != nil {
		return errDamaged
	}
	if len(block.GetChecksV2()) > 0 || len(block.GetRulesV2()) > 0 {
		return errUnknown
	}
	*r.symbols = append(*r.symbols, block.GetSymbols()...)
	b := Block{ID: id}
	for _, f := range block.GetFactsV2() {
		if err := r.fact(&b.Limits, f.GetPredicate()); err != nil {
			return err
		}
	}
	r.grant.Blocks = append(r.grant.Blocks, b)
	return nil
}

func (r *reader) symbol(index uint64) (string, bool) {
	const firstOwn = 1024 // the specification keeps the numbers below for its default symbols
	if index < uint64(len(datalog.DEFAULT_SYMBOLS)) || index >= firstOwn && index-firstOwn < uint64(r.symbols.Len()) {
		return r.symbols.Str(datalog.String(index)), true
	}
	return "", false
}

func (r *reader) fact(l *Limits, p *pb.PredicateV2) error {
	name, _ := r.symbol(p.GetName())
	var texts []string
	for _, term := range p.GetTerms() {
		if index, ok := term.GetContent().(*pb.TermV2_String_); ok {
			text, known := r.symbol(index.String_)
			if !known {
				return errDamaged
			}
			texts = append(texts, text)
		}
	}
	switch terms := p.GetTerms(); {
	case name == factArg && len(terms) == 3 && len(texts) == 3:
		l.Args = append(l.Args, Argument{texts[0], texts[1], texts[2]})
		return nil
	case len(terms) != 1:
		return errUnknown
	case len(texts) == 1:
		return r.textFact(l, name, texts[0])
	default:
		return numberFact(l, name, terms[0])
	}
}

func (r *reader) textFact(l *Limits, name, text string) error {
	minted := len(r.grant.Blocks) == 0
	switch {
	case name == factCaller && minted:
		r.grant.Caller = text
	case name == factFlow && minted:
		r.grant.Flow = text
	case name == factPeer:
		l.Peers = append(l.Peers, text)
	case name == factMethod:
		l.Methods = append(l.Methods, text)
	case name == factTool:
		l.Tools = append(l.Tools, text)
	case name == factTask:
		l.Task = text
	default:
		return errUnknown
	}
	return nil
}

func numberFact(l *Limits, name string, term *pb.TermV2) error {
	switch date, n := term.GetDate(), term.GetInteger(); {
	case name == factVersion && n == formatVersion:
	case name == factExpires && date > 0 && date < latestExpiry:
		l.Expires = time.Unix(int64(date), 0).UTC()
	case name == factDepth && n >= 0:
		l.Depth = new(int(min(n, maxBlocks)))
	default:
		return errUnknown
	}
	return nil
}
