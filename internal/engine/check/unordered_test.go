package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

func TestOnlySetsMayChangeTheirOrder(t *testing.T) {
	try := func(kind message.DefinitionKind, format string, isSet bool) {
		t.Helper()
		body := func(items ...string) []byte {
			if strings.Contains(format, "SCHEMAS") {
				for i, item := range items {
					items[i] = `{"const":` + item + `}`
				}
			}
			list := "[" + strings.Join(items, ",") + "]"
			text, err := jsondoc.MustParse([]byte(strings.NewReplacer("SCHEMAS", list, "LIST", list).Replace(format))).Canonical()
			if err != nil {
				t.Fatal(err)
			}
			return text
		}
		stored := map[string][]byte{"v1": body(`"a"`, `"b"`)}
		if same := slices.Contains(sameButForOrder(kind, body(`"b"`, `"a"`), stored), "v1"); same != isSet {
			t.Errorf("%s: another order counts as the same: %v", format, same)
		}
		for _, other := range [][]byte{body(`"b"`, `"c"`), body(`"a"`, `"a"`), body(`"a"`)} {
			if sameButForOrder(kind, other, stored) != nil {
				t.Errorf("%s matches %s", other, stored["v1"])
			}
		}
	}
	for schema, isSet := range map[string]bool{
		`{"required":LIST}`: true, `{"enum":LIST}`: true, `{"type":LIST}`: true,
		`{"anyOf":SCHEMAS}`: true, `{"oneOf":SCHEMAS}`: true, `{"allOf":[{"required":LIST}]}`: true,
		`{"dependentRequired":{"x":LIST}}`: true, `{"dependencies":{"x":LIST,"y":{"required":LIST}}}`: true,
		`{"properties":{"default":{"enum":LIST}}}`: true, `{"$defs":{"x":{"items":[{"not":{"enum":LIST}}]}}}`: true,
		`{"default":{"required":LIST}}`: false, `{"const":LIST}`: false, `{"examples":[{"enum":LIST}]}`: false,
		`{"properties":{"required":LIST}}`: false, `{"properties":{"required":{"default":LIST}}}`: false,
		`{"enum":[LIST]}`: false, `{"prefixItems":SCHEMAS}`: false, `{"items":SCHEMAS}`: false, `{"x-order":LIST}`: false,
	} {
		try(message.ToolDefinition, fmt.Sprintf(`{"inputSchema":%s,"outputSchema":%[1]s}`, schema), isSet)
		try(message.Card, `{"interfaces":[{"content":{"methods":[{"params":[{"schema":`+schema+`}]}]}}]}`, isSet)
	}
	try(message.ToolDefinition, `{"_meta":{"required":LIST}}`, false)
	for card, isSet := range map[string]bool{
		`{"skills":[{"tags":LIST}]}`: true, `{"skills":SCHEMAS}`: true, `{"defaultInputModes":LIST}`: true, `{"input_content_types":LIST}`: true,
		`{"security":[{"oauth":LIST}]}`: true, `{"securityRequirements":[{"schemes":{"oauth":{"list":LIST}}}]}`: true,
		`{"supportedInterfaces":SCHEMAS}`: false, `{"interfaces":[{"content":{"methods":[{"params":SCHEMAS}]}}]}`: false,
	} {
		try(message.Card, card, isSet)
	}
}
