package address

import (
	"bytes"
	"crypto/sha256"
	"strings"

	"crosswire/internal/detect/byteset"
)

const (
	minIBAN, maxIBAN = 15, 34 // ISO 13616
	minWallet        = 26
	base58           = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	bech32           = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
)

var hexByte = byteset.Of(byteset.Digits + "abcdefABCDEF")

// account reads an IBAN or a wallet's address from the word that has its first digit
// at i and ends at end.
func (s *scanner) account(i, end int) Address {
	start := i
	for start > s.floor && alnum[s.text[start-1]] {
		start--
	}
	word := s.text[start:end]
	if i-start == 2 && len(word) >= 4 && digit[word[3]] {
		if a := s.iban(start); a.Key != "" {
			return a
		}
	}
	switch {
	case len(word) < minWallet || len(word) > 90:
	case len(word) == 42 && bytes.HasPrefix(word, []byte("0x")) && hexByte.End(word, 2) == 42, isBech32(word):
		return Address{Account, strings.ToLower(string(word)), start, end}
	case isBase58Check(word):
		return Address{Account, string(word), start, end}
	}
	return Address{}
}

// accountAfter finds an account in text[from:to], which Find is about to skip.
func (s *scanner) accountAfter(from, to int) Address {
	for i := from; i < to; i++ {
		if digit[s.text[i]] {
			end := alnum.End(s.text, i)
			if a := s.account(i, end); a.Key != "" {
				return a
			}
			i = end
		}
	}
	return Address{}
}

// iban reads an IBAN from start, adding groups of characters until the check digits
// are right.
func (s *scanner) iban(start int) Address {
	number := make([]byte, 0, maxIBAN)
	for i := start; ; {
		end := alnum.End(s.text, i)
		if len(number)+end-i > maxIBAN {
			return Address{}
		}
		number = append(number, s.text[i:end]...)
		if IsIBAN(number) {
			return Address{Account, strings.ToUpper(string(number)), start, end}
		}
		if end-i != 4 || s.byteAt(end) != ' ' && s.byteAt(end) != '-' {
			return Address{}
		}
		i = end + 1
	}
}

// ibanCountries lists countries by the length of their IBANs. Without it, one
// in 97 hexadecimal ids that start like de89 would pass for one.
var ibanCountries = [maxIBAN + 1]string{
	15: "NO", 16: "BE", 18: "DK FI FK FO GL NL SD", 19: "MK SI", 20: "AT BA EE KZ LT LU MN XK", 21: "CH HR LI LV",
	22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ OM SO TL", 24: "AD CZ ES MD PK RO SA SE SK TN VG", 25: "LY PT ST",
	26: "IS TR", 27: "BI DJ FR GR IT MC MR SM", 28: "AL AZ BY CY DO GT HN HU LB NI PL SV", 29: "BR EG PS QA UA",
	30: "JO KW MU YE", 31: "MT SC", 32: "LC", 33: "RU",
}

// IsIBAN checks the country, length and check digits of an IBAN written without spaces.
func IsIBAN(number []byte) bool {
	if len(number) < minIBAN || !strings.Contains(ibanCountries[len(number)], string([]byte{number[0] &^ 0x20, number[1] &^ 0x20})) {
		return false
	}
	rest := 0
	for i := range number {
		if c := number[(i+4)%len(number)]; digit[c] {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(c|0x20-'a') + 10) % 97
		}
	}
	return rest == 1
}

// isBech32 checks the form of a Bitcoin or Litecoin segwit address.
func isBech32(word []byte) bool {
	prefix, data, _ := bytes.Cut(word, []byte("1"))
	isCoin := bytes.EqualFold(prefix, []byte("bc")) || bytes.EqualFold(prefix, []byte("ltc"))
	return isCoin && len(data) >= 39 && data[0]|0x20 >= 'p' && len(bytes.Trim(bytes.ToLower(data), bech32)) == 0
}

// isBase58Check verifies an address of Bitcoin's older kind, which Litecoin, Dogecoin
// and Tron share: 21 bytes, and then the first four bytes of their double SHA-256.
func isBase58Check(word []byte) bool {
	if len(word) > 35 || strings.IndexByte("13LMDT", word[0]) < 0 {
		return false
	}
	var raw [25]byte
	for _, c := range word {
		carry := strings.IndexByte(base58, c)
		if carry < 0 {
			return false
		}
		for i := len(raw) - 1; i >= 0; i-- {
			carry += 58 * int(raw[i])
			raw[i], carry = byte(carry), carry>>8
		}
	}
	sum := sha256.Sum256(raw[:21])
	sum = sha256.Sum256(sum[:])
	return bytes.Equal(sum[:4], raw[21:])
}
