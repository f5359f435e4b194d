package a2a

import (
	"slices"
	"strings"
	"unicode"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

// fixedKeys maps each key that the protocol defines, in either version, to its
// camelCase name. It has the snake_case spellings too, which protobuf's parsers also
// accept.
var fixedKeys = spellings(`jsonrpc id method params result error code message data details status
	tenant configuration metadata acceptedOutputModes historyLength returnImmediately blocking
	kind messageId contextId taskId role parts extensions referenceTaskIds
	text raw url filename mediaType file bytes uri name mimeType
	task statusUpdate artifactUpdate state timestamp artifacts history artifact artifactId description
	append lastChunk final tasks pageSize pageToken nextPageToken totalSize statusTimestampAfter includeArtifacts
	taskPushNotificationConfig pushNotificationConfig pushNotificationConfigId config configs
	token authentication scheme schemes credentials`)

// foldedKeys is like fixedKeys, but is looked up by fold(key), which ignores letter
// case and separators.
var foldedKeys = func() map[string]string {
	folded := map[string]string{}
	for _, key := range fixedKeys {
		folded[fold(key)] = key
	}
	return folded
}()

func spellings(keys string) map[string]string {
	all := map[string]string{}
	for key := range strings.FieldsSeq(keys) {
		var snake strings.Builder
		for _, r := range key {
			if unicode.IsUpper(r) {
				snake.WriteByte('_')
			}
			snake.WriteRune(unicode.ToLower(r))
		}
		all[key], all[snake.String()] = key, key
	}
	return all
}

func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, key)
}

// freeForm reports whether the sender chooses the keys below a fixed key.
func freeForm(key string) bool { return key == "metadata" || key == "data" || key == "details" }

// field returns an object's member under either spelling of a fixed key.
func field(object jsondoc.Value, name string) jsondoc.Value {
	for key, v := range object.Members() {
		if fixedKeys[string(key.Text())] == name {
			return v
		}
	}
	return jsondoc.Value{}
}

// checkSpelling refuses parameters that the gateway and the agent could read
// differently: a fixed key in another letter case, or in two spellings.
func checkSpelling(c *call) error {
	params := c.from.params(c.body)
	switch {
	case c.op == opUnknown:
		return nil
	case given(params) && params.Kind() != jsondoc.Object:
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "the parameters must be an object")
	}
	return misspelled(params)
}

func misspelled(v jsondoc.Value) error {
	for elem := range v.Elems() {
		if err := misspelled(elem); err != nil {
			return err
		}
	}
	var seen []string
	for key, member := range v.Members() {
		name, fixed := fixedKeys[string(key.Text())]
		if !fixed {
			if name, near := foldedKeys[fold(key.Str())]; near {
				return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "a key differs from %q only in letter case or separators", name)
			}
			continue
		}
		if slices.Contains(seen, name) {
			return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "%q is given twice, in two spellings", name)
		}
		seen = append(seen, name)
		if freeForm(name) {
			continue
		}
		if err := misspelled(member); err != nil {
			return err
		}
	}
	return nil
}
