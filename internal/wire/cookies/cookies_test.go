package cookies

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

func TestAJarStaysSmallAndKeepsToOneHost(t *testing.T) {
	var jar Jar
	home := &url.URL{Scheme: "https", Host: "a.shop.example", Path: "/mcp"}
	for i := range 10 * maxCookies {
		jar.SetCookies(home, []*http.Cookie{{Name: "c" + strconv.Itoa(i), Domain: "shop.example"}, {Name: "big", Value: strings.Repeat("x", maxCookieBytes)}})
		if kept := jar.Cookies(home); len(kept) == 0 || len(kept) > maxCookies || kept[len(kept)-1].Name != "c"+strconv.Itoa(i) {
			t.Fatalf("after %d cookies the jar has %v", i+1, kept)
		}
	}
	if sent := jar.Cookies(&url.URL{Scheme: "https", Host: "b.shop.example", Path: "/mcp"}); sent != nil {
		t.Errorf("another host gets %v", sent)
	}
}
