package address

import (
	"bytes"
	"net/netip"
	"strings"
)

const maxRecipient = 2048

var (
	// These are the words that make an argument's key name a recipient. Under hostKeys
	// any name counts as a host; under recipientKeys, only one with a known ending.
	hostKeys      = setOf("host hostname domain url endpoint webhook")
	recipientKeys = setOf("to cc bcc recipient channel server remote site address email phone tel mobile whatsapp sms fax iban account wallet payee")
	dialKeys      = setOf("to recipient phone tel mobile whatsapp sms fax")
	// keyTails qualify the word before them: phone_number, toList.
	keyTails = setOf("number list name")
)

// Recipient reads a whole argument value as one address, if its key names a
// recipient. It knows forms that Find must pass over, such as evil.sh or
// 14155550100, and gives them the keys that Find gives their full forms. Of a
// list it returns only the first, so call Find as well.
func Recipient(key string, value []byte) (Address, bool) {
	word := keyWord(key)
	if !hostKeys[word] && !recipientKeys[word] || len(value) > maxRecipient {
		return Address{}, false
	}
	a := firstIn("", value)
	trimmed := bytes.TrimSpace(value)
	if a.Key != "" {
		return a, true
	}
	if dialKeys[word] {
		if a = wholePhone(trimmed); a.Key != "" {
			return Address{Phone, a.Key, 0, len(value)}, true
		}
	}
	if ip, err := netip.ParseAddr(string(trimmed)); err == nil {
		return Address{URL, ip.Unmap().String(), 0, len(value)}, true
	}
	a = firstIn("https://", trimmed)
	isName := a.Type == URL && a.Start == 0 && !bytes.ContainsAny(trimmed, " \t\n") && !bytes.Contains(trimmed, []byte("://"))
	// A file is also moved "to" a name such as notes.md.
	if isName && (hostKeys[word] || word != "to" && new(scanner).hasKnownEnding(a.Key)) {
		return Address{URL, a.Key, 0, len(value)}, true
	}
	return Address{}, false
}

// wholePhone reads a value that is all a phone number, with 00 or nothing for its +.
func wholePhone(value []byte) Address {
	number := bytes.TrimPrefix(value, []byte("00"))
	if a := firstIn("+", number); a.Type == Phone && a.End == len(number)+1 {
		return a
	}
	return Address{}
}

func firstIn(prefix string, value []byte) (first Address) {
	Find(append([]byte(prefix), value...), func(a Address) {
		if first.Key == "" {
			first = a
		}
	})
	return first
}

// keyWord returns the word that says what a key holds, in the singular: "phone"
// for toPhoneNumbers.
func keyWord(key string) string {
	for end := len(key); end > 0; {
		start := end - 1
		for start > 0 && letter[key[start-1]] && (key[start] >= 'a' || key[start-1] < 'a') {
			start--
		}
		word := strings.ToLower(key[start:end])
		for _, singular := range [...]string{word, strings.TrimSuffix(word, "s"), strings.TrimSuffix(word, "es")} {
			if hostKeys[singular] || recipientKeys[singular] {
				return singular
			}
		}
		if !keyTails[strings.TrimSuffix(word, "s")] {
			break
		}
		end = len(strings.TrimRight(key[:start], "_- "))
	}
	return ""
}
