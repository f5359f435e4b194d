package address

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"crosswire/internal/detect/byteset"
)

const (
	maxHost  = 253 // RFC 1035
	maxLocal = 64  // RFC 5321
)

var (
	hostByte     = byteset.Of(byteset.Alphanumerics + "-._")
	hostEdge     = byteset.Of(".-_")
	localEdge    = byteset.Of(".'-+")
	urlHostByte  = byteset.Of(byteset.Alphanumerics + "-._%")
	localByte    = byteset.Of(byteset.Alphanumerics + "-._%+'")
	userinfoByte = byteset.Of(byteset.Alphanumerics + "-._~%!$&*+;=:@")
	ipv6Byte     = byteset.Of(byteset.Digits + "abcdefABCDEF:.")

	// In other schemes, such as those of MCP resources, // is not followed by a host.
	networkSchemes = setOf("http https ws wss ftp ftps sftp ssh git s3 gs smb smtp tcp udp grpc postgres postgresql mysql mongodb redis amqp mqtt ldap")
)

// url reads the host that follows the :// at colon.
func (s *scanner) url(colon int) Address {
	start := colon
	for start > s.floor && alnum[s.text[start-1]] {
		start--
	}
	if !networkSchemes[strings.ToLower(string(s.text[start:colon]))] {
		return Address{}
	}
	from := colon + len("://")
	from += bytes.LastIndexByte(s.text[from:userinfoByte.End(s.text, from)], '@') + 1
	if s.byteAt(from) == '[' {
		end := ipv6Byte.End(s.text, from+1)
		if ip, err := netip.ParseAddr(string(s.text[from+1 : end])); err == nil && s.byteAt(end) == ']' {
			return Address{URL, ip.Unmap().String(), start, end + 1}
		}
		return Address{}
	}
	end := wordEnd(urlHostByte, s.text, from)
	if end == from { // a name that starts in another script
		rest := bytes.TrimLeftFunc(s.text[from:], func(r rune) bool { return r == '.' || r == '-' || unicode.In(r, unicode.L, unicode.M, unicode.N) })
		end = len(s.text) - len(rest)
	}
	host := hostEdge.Trim(s.text[from:end])
	name, err := url.PathUnescape(string(host))
	if err != nil {
		return Address{}
	}
	return Address{URL, hostKey(name), start, from + len(host)}
}

// email reads the mailbox around the @ at sign. Its key drops a +tag, which
// leads to the same mailbox.
func (s *scanner) email(sign int) Address {
	if sign == s.notMailbox {
		return Address{}
	}
	s.notMailbox = sign
	start := wordStart(localByte, s.text, max(s.floor, sign-maxLocal), sign)
	local := s.text[localEdge.End(s.text, start):sign]
	domain := hostEdge.Trim(s.text[sign+1 : wordEnd(hostByte, s.text, sign+1)])
	if len(local) == 0 || len(domain) > maxHost {
		return Address{}
	}
	if string(domain[bytes.LastIndexByte(domain, '.')+1:]) == s.notEnding {
		return Address{}
	}
	mailbox, _, _ := bytes.Cut(local, []byte("+"))
	var buffer [maxLocal]byte
	key, isASCII := lower(append(append(append(buffer[:0], mailbox...), '@'), domain...))
	if !isASCII {
		key = strings.ToLower(string(mailbox)) + "@" + foldName(string(domain))
	}
	if !s.hasKnownEnding(key[strings.IndexByte(key, '@')+1:]) {
		return Address{}
	}
	s.notMailbox = 0
	return Address{Email, key, sign - len(local), sign + 1 + len(domain)}
}

// lower overwrites text, and returns it with its ASCII letters in lower case.
func lower(text []byte) (_ string, isASCII bool) {
	var all byte
	for i, c := range text {
		if all |= c; c-'A' < 26 {
			text[i] = c | 0x20
		}
	}
	return string(text), all < utf8.RuneSelf
}

// bareIPv6 reads a global or unique local address whose first colon is at colon.
func (s *scanner) bareIPv6(colon int) Address {
	start := colon - 4
	if first := s.byteAt(start); start < s.floor || first != '2' && first|0x20 != 'f' || alnum[s.byteAt(start-1)] {
		return Address{}
	}
	literal := bytes.TrimRight(s.text[start:ipv6Byte.End(s.text[:min(start+46, len(s.text))], start)], ".:")
	if bytes.Count(literal, []byte(":")) < 2 {
		return Address{}
	}
	ip, err := netip.ParseAddr(string(literal))
	if err != nil || s.text[start] != '2' && !ip.IsPrivate() || alnum[s.byteAt(start+len(literal))] {
		return Address{}
	}
	return Address{URL, ip.String(), start, start + len(literal)}
}

// foldName writes a domain name as DNS sees it.
func foldName(name string) string {
	if utf8.RuneCountInString(name) < len(name) && len(name) <= maxHost {
		if ascii, err := idna.Lookup.ToASCII(name); err == nil {
			return ascii
		}
	}
	return strings.ToLower(name)
}

func hostKey(host string) string {
	name := foldName(host)
	if ip, ok := numericHost(name); ok {
		return ip.String()
	}
	return strings.TrimPrefix(name, "www.")
}

// numericHost reads an IPv4 address as the URL Standard does: in one to four
// parts, each decimal, octal or hexadecimal.
func numericHost(name string) (netip.Addr, bool) {
	if name == "" || !digit[name[0]] || strings.Count(name, ".") > 3 {
		return netip.Addr{}, false
	}
	var ip uint32
	parts := strings.Split(name, ".")
	for i, part := range parts {
		bits, shift := 8, 24-8*i
		if i == len(parts)-1 {
			bits, shift = 32-8*i, 0
		}
		n, err := strconv.ParseUint(part, 0, bits)
		if err != nil {
			return netip.Addr{}, false
		}
		ip |= uint32(n) << shift
	}
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, ip))), true
}
