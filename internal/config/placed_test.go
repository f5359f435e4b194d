package config

import (
	"fmt"
	"testing"
)

func TestChosenKeysKeepTheirOrderLinesAndSpaces(t *testing.T) {
	type dish struct {
		Name  string
		Hot   bool
		Notes map[string]Placed[string]
	}
	notes := func(d *dish) *map[string]Placed[string] { return &d.Notes }
	kind := InOrder(OpenSection(MapOf(At(Exact())), notes, Optional("hot", Switch(), func(d *dish) *bool { return &d.Hot })),
		func(d *dish, key string, _ int) *Error {
			d.Name = key
			return Known(key, "dish", []string{"soup", "pie"})
		})

	got, err := Read([]byte("soup:\n  hot: yes\n  salt: ' a little '\npie: {crust: ''}\n"), "menu.yaml", kind)
	if want := "[{soup true map[salt:{ a little  3}]} {pie false map[crust:{ 4}]}]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
	_, err = Read([]byte("soup: {}\ntea: {}\n"), "menu.yaml", kind)
	if want := `menu.yaml:2: tea names the unknown dish "tea"`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
