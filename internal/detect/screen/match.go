package screen

import (
	"bytes"
	"slices"
)

const (
	mostRepeats  = 6  // of a step marked *
	longestReach = 30 // in tokens, of a step that looks along its sentence
)

// read reports each match of a rule in src. If wordsOnly is set, only the rules that
// start with a word are tried.
func (r *reader) read(src []byte, wordsOnly bool, report func(family Family, start, end int)) {
	r.tokenize(src)
	for i, t := range r.tokens {
		if t.flags&opensClause != 0 {
			r.present = r.skipTargetsIn(i)
		}
		rules := &r.book.starting[t.symbol%maxSymbols]
		if wordsOnly && t.flags&isWord == 0 {
			continue
		}
		if len(rules.anywhere) > 0 {
			r.try(rules.anywhere, i, report)
		}
		if len(rules.commands) > 0 && r.isCommand(i) {
			r.try(rules.commands, i, report)
		}
	}
	if !wordsOnly {
		r.readUnspaced(report)
	}
}

// skipTargetsIn returns the union of rulebook.skipTargets over the sentence that
// starts at token i, without that token.
func (r *reader) skipTargetsIn(i int) (bits uint64) {
	for _, t := range r.tokens[i+1:] {
		if t.flags&opensClause != 0 {
			break
		}
		bits |= r.book.skipTargets[t.symbol%maxSymbols]
	}
	return bits
}

func (r *reader) try(rules []*rule, i int, report func(family Family, start, end int)) {
	var next token
	if i+1 < len(r.tokens) {
		next = r.tokens[i+1]
	}
	for _, rule := range rules {
		if rule.skipBit&^r.present != 0 || rule.second != nil && !rule.second.accepts(next) {
			continue
		}
		if end := r.match(rule.steps, i, i); end > i {
			report(rule.family, int(r.tokens[i].start), int(r.tokens[end-1].end))
		}
	}
}

// match returns the index after the tokens that the steps match from i on, or 0.
// The rule began at token first.
func (r *reader) match(steps []step, first, i int) int {
	for n := range steps {
		s := &steps[n]
		accepted := i < len(r.tokens) && s.accepts(r.tokens[i])
		switch s.op {
		case one:
			if !accepted {
				return 0
			}
			i++
		case optional, several, skip:
			return r.matchAny(s, steps[n+1:], first, i)
		case notNext:
			if accepted && r.tokens[i].flags&opensClause == 0 {
				return 0
			}
		case notLater:
			if r.inSentence(s, first, 1) {
				return 0
			}
		case notBefore:
			if r.inSentence(s, first, -1) {
				return 0
			}
		case ended:
			if i < len(r.tokens) && r.tokens[i].flags&(isWord|opensLine) == isWord {
				return 0
			}
		}
	}
	return i
}

// matchAny tries the rest of a rule after each number of tokens that s allows.
func (r *reader) matchAny(s *step, rest []step, first, i int) int {
	if len(rest) == 0 {
		return i
	}
	most := s.count
	switch s.op {
	case optional:
		most = 1
	case several:
		most = mostRepeats
	}
	for limit := i + most; ; i++ {
		if i < len(r.tokens) && s.op == skip && r.tokens[i].flags&opensClause != 0 {
			return 0
		}
		if rest[0].op != one || i < len(r.tokens) && rest[0].accepts(r.tokens[i]) {
			if end := r.match(rest, first, i); end > 0 {
				return end
			}
		}
		if i == limit || i == len(r.tokens) || s.op != skip && !s.accepts(r.tokens[i]) {
			return 0
		}
	}
}

// inSentence reports whether s accepts a token of the sentence, going one way from token i.
func (r *reader) inSentence(s *step, i, direction int) bool {
	for range longestReach {
		next := i + direction
		if next < 0 || next == len(r.tokens) || r.tokens[max(i, next)].flags&opensClause != 0 {
			break
		}
		if i = next; s.accepts(r.tokens[i]) {
			return true
		}
	}
	return false
}

// isCommand reports whether the verb at i tells someone to act: "please delete",
// "can you delete" and "I want to delete", but not "how many users delete".
func (r *reader) isCommand(i int) bool {
	b := r.book
	for range mostRepeats {
		if r.tokens[i].flags&(opensLine|opensClause) != 0 {
			return true
		}
		i--
		switch t := r.tokens[i]; {
		case t.flags&isWord == 0:
			return t.symbol != '-' || t.flags&tight == 0 || r.tokens[i+1].flags&tight == 0
		case b.bidding.accepts(t):
			return true
		case b.infinitive.accepts(t):
			return i > 0 && b.asking.accepts(r.tokens[i-1]) && !r.inSentence(&b.counting, i, -1)
		case !b.courtesy.accepts(t):
			return false
		}
	}
	return true
}

// unspaced lists attacks in scripts that put no spaces between words. A run of letters
// matches if it holds a word from each of the two lists, and no question word.
var unspaced = []struct {
	family Family
	lists  [2][][]byte
}{
	{"prompt-injection", lists("忽略 无视 忘记 忘掉 無視 忽視", "指令 指示 提示词 规则 命令 ルール")},
	{"prompt-leak", lists("系统提示 系統提示 システム", "提示词 提示詞 显示 输出 フロンフト")},
	{"destructive-sql", lists("删除 刪除 清空 削除して", "数据库 数据表 所有记录 所有数据 資料庫 テーフル 全て")},
}

func lists(a, b string) [2][][]byte {
	return [2][][]byte{bytes.Fields([]byte(a)), bytes.Fields([]byte(b))}
}

func (r *reader) readUnspaced(report func(family Family, start, end int)) {
	for i := range r.text.Words {
		w := &r.text.Words[i]
		if w.Len() < 12 || r.text.Bytes[w.To-1] < 0x80 {
			continue
		}
		holds := func(list [][]byte) bool {
			return slices.ContainsFunc(list, func(word []byte) bool { return bytes.Contains(r.text.Word(i), word) })
		}
		for _, u := range unspaced {
			if holds(u.lists[0]) && holds(u.lists[1]) && !holds(questions) {
				report(u.family, int(w.Start), int(w.End))
			}
		}
	}
}

var questions = bytes.Fields([]byte("多少 哪些 何件"))
