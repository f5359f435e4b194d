package config

import (
	"slices"
	"testing"
)

func TestAnotherKindOfFileIsReadAndItsMistakesPlaced(t *testing.T) {
	type menu struct{ Dishes []string }
	dish := Checked(Text(), func(s *string) *Error { return Known(*s, "dish", []string{"soup", "${PIE}"}) })
	kind := Section(Required("dishes", ListOf(dish), func(m *menu) *[]string { return &m.Dishes }, "list them"))

	got, err := Read([]byte("\ufeffdishes:\r\n  - soup\r\n  - ${PIE}\r\n"), "menu.yaml", kind)
	if err != nil || !slices.Equal(got.Dishes, []string{"soup", "${PIE}"}) {
		t.Errorf("got %q, %v", got.Dishes, err)
	}
	_, err = Read([]byte("dishes:\n  - soup\n  - stew\ndrinks: tea\n"), "menu.yaml", kind)
	const want = "menu.yaml:3: dishes[1] names the unknown dish \"stew\"\nmenu.yaml:4: unknown key \"drinks\""
	if err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
