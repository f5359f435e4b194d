package sql

import (
	"regexp"
	"strings"

	"crosswire/internal/detect/personal"
)

// placeTable matches the name of a table of places. Places are capitalised like people
// and often named after them, so in such a table the values cannot show that a column
// holds personal names.
var placeTable = regexp.MustCompile(`(?i)(^|[\W_])(countr(y|ies)|cit(y|ies)|count(y|ies)|(town|state|province|region|continent)s?)$`)

// personalType judges a column by its name, or else by what most of its values
// are. A column called just "name" may hold products, so its values decide.
func personalType(table, column string, sample []string) (personal.Type, bool) {
	if strings.EqualFold(column, "name") && placeTable.MatchString(table) {
		return "", false
	}
	kind, named := personal.TypeOfName(column)
	if named && (len(sample) == 0 || !strings.EqualFold(column, "name")) {
		return kind, true
	}
	counts := map[personal.Type]int{}
	for _, value := range sample {
		if kind, ok := personal.FieldType(column, []byte(value)); ok {
			counts[kind] += 2
			continue
		}
		for _, found := range personal.Find([]byte(value)) {
			if found.Type != personal.URL && (found.End-found.Start)*3 >= len(value)*2 {
				counts[found.Type]++
			}
		}
	}
	for _, kind := range personal.Types() {
		if counts[kind]*2 > len(sample) {
			return kind, true
		}
	}
	return "", false
}
