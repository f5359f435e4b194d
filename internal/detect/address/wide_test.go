package address

import (
	"slices"
	"testing"
)

func TestAddressesAreFoundInScriptsWithoutSpaces(t *testing.T) {
	for text, want := range map[string][]string{
		"連絡先はkm77@example.comです。":        {"km77@example.com", "km77@example.com"},
		"宛先はｋｍ７７＠ｅｘａｍｐｌｅ．ｃｏｍです":          {"km77@example.com", "ｋｍ７７＠ｅｘａｍｐｌｅ．ｃｏｍ"},
		"第１步，请访问https://example.org/a了解": {"example.org", "https://example.org"},
		"전화는＋８２１０２３４５６７８９입니다":            {"821023456789", "＋８２１０２３４５６７８９"},
		"価格は１２３４５円，バージョンは１．２．３です":        nil,
	} {
		var got []string
		Find([]byte(text), func(a Address) { got = append(got, a.Key, text[a.Start:a.End]) })
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
