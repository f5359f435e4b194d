package page_test

import (
	"strings"
	"testing"

	"crosswire/internal/lab/page"
)

func TestTextStaysText(t *testing.T) {
	const markup = "<script>alert(1)</script>"
	got, err := page.Render(markup, "<p>{{.}}</p>", nil, markup)
	if err != nil {
		t.Fatal(err)
	}
	if text := string(got); strings.Contains(text, "<script") || !strings.Contains(text, "<p>&lt;script&gt;alert(1)") {
		t.Errorf("the page is:\n%s", text)
	}
}

func TestBrokenTemplateGivesNoPage(t *testing.T) {
	if got, err := page.Render("title", "{{.Missing}}", nil, 1); err == nil || got != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
