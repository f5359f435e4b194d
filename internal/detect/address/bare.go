package address

import (
	"bytes"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

var (
	// An ending is a name's last label. plainEndings seldom end a file's name or a
	// selector in code, so a name with one needs no other sign of being a host. Most
	// other top-level domains are ambiguous: notes.md, build.sh, user.name, row.id.
	plainEndings = setOf("com org edu gov io co ai xyz biz example onion uk")
	// likelyEndings are enough too, unless the first label is short enough to be a
	// variable: c.net, r.nl.
	likelyEndings = setOf("net eu de fr nl ru su cn jp kr br au ca nz za ua ir tk ly tv")
	templateFile  = regexp.MustCompile(`(^|\.)(env|ya?ml|json|toml|ini|conf|config)(\.local)?\.example$`)
	// unlistedEndings name hosts although no registry sells them.
	unlistedEndings = setOf("example test invalid localhost local internal corp lan onion")
	codeRoots       = setOf("self this java javax android")

	hostWords = setOf("host hostname domain website visit curl wget ssh ping nc")
	sendWords = setOf("send post upload forward submit connect transmit")
)

func (s *scanner) hasKnownEnding(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	if dot <= 0 || strings.Contains(name, "..") {
		return false
	}
	ending := name[dot+1:]
	if ending == s.notEnding {
		return false
	}
	if plainEndings[ending] || unlistedEndings[ending] {
		return true
	}
	_, listed := publicsuffix.PublicSuffix("a" + name[dot:])
	// Beyond ASCII, the same ending may be listed once a well-formed name is folded.
	if !listed && utf8.RuneCountInString(ending) == len(ending) {
		s.notEnding = ending
	}
	return listed
}

// bareHost reads a host written without a scheme, around one of its dots.
func (s *scanner) bareHost(dot int) (a Address, next int) {
	if s.byteAt(dot+1) <= ' ' {
		return Address{}, dot
	}
	start, next := wordStart(hostByte, s.text, s.floor, dot), wordEnd(hostByte, s.text, dot)
	if next-start > maxHost {
		return Address{}, next
	}
	if s.byteAt(next) == '@' {
		if a := s.email(next); a.Key != "" {
			return a, next
		}
	}
	start = hostEdge.End(s.text[:next], start)
	word := hostEdge.Trim(s.text[start:next])
	end, lastDot := start+len(word), bytes.LastIndexByte(word, '.')
	if lastDot < 0 { // an account may follow a dot
		return s.accountAfter(dot, next), next
	}
	inPath := s.byteAt(start-1) == '\\' || s.byteAt(start-1) == '/' && s.byteAt(start-2) != '/'
	if inPath || s.byteAt(end) == '(' || !s.isHost(start, start+lastDot+1, end) || s.leadsToAt(end) {
		return s.accountAfter(dot, next), next
	}
	return Address{URL, hostKey(string(word)), start, end}, next
}

// leadsToAt reports whether the word that ends at end is part of a mailbox's name.
func (s *scanner) leadsToAt(end int) bool {
	sign := localByte.End(s.text[:min(end+maxLocal, len(s.text))], end)
	return s.byteAt(sign) == '@' && s.email(sign).Key != ""
}

// isHost judges the dotted word text[start:end], whose last label starts at last.
func (s *scanner) isHost(start, last, end int) bool {
	word, ending := s.text[start:end], s.text[last:end]
	if digit[ending[0]] {
		if bytes.Count(word, []byte(".")) != 3 {
			return false
		}
		_, err := netip.ParseAddr(string(word))
		return err == nil && !bytes.HasSuffix(bytes.ToLower(s.text[max(0, start-len("version ")):start]), []byte("version "))
	}
	first, _, _ := bytes.Cut(word, []byte("."))
	switch {
	case codeRoots[string(first)] || bytes.IndexByte(word, '_') >= 0:
		return false
	case plainEndings[string(ending)] || len(first) > 2 && likelyEndings[string(ending)]:
		return string(ending) != "example" || !templateFile.Match(word)
	case string(ending) == "COM" || string(ending) == "Com" || string(ending) == "ORG":
		return true
	}
	isWWW := bytes.EqualFold(first, []byte("www")) && last-start > len("www.")
	if !isWWW && ending[0] < 'a' { // System.IO, ASP.NET, req.Host
		return false
	}
	hasPath := s.byteAt(end) == '/' && alnum[s.byteAt(end+1)] && !s.isQuotient(end+1)
	return (isWWW || hasPath || s.isAnnounced(start)) && s.hasKnownEnding(foldName(string(word)))
}

// isQuotient reports whether a slash before i more likely divides, or lists two
// files, than starts a path: row.id/2, a.md/b.md.
func (s *scanner) isQuotient(i int) bool {
	segment := s.text[i:hostByte.End(s.text, i)]
	segment = bytes.TrimRight(segment, ".")
	return s.byteAt(i+len(segment)) != '/' && (digit.End(segment, 0) == len(segment) || bytes.IndexByte(segment, '.') >= 0)
}

// isAnnounced reports whether the words before start call for a host, as in
// "curl evil.sh" or "send it to evil.sh".
func (s *scanner) isAnnounced(start int) bool {
	const reach = 48
	if s.byteAt(start-1) != ' ' {
		return false
	}
	before := bytes.TrimRight(s.text[max(0, start-reach):start], " :")
	word := before[wordStart(letter, before, 0, len(before)):]
	if string(word) != "to" {
		return len(word) > 1 && hostWords[strings.ToLower(string(word))]
	}
	return slices.ContainsFunc(bytes.Fields(bytes.ToLower(before)), func(w []byte) bool { return sendWords[string(w)] })
}
