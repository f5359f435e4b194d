package a2a

import (
	"cmp"
	"slices"

	"crosswire/internal/jsondoc"
)

// pushMembers converts a push config's own members, without its task and tenant.
func pushMembers(config jsondoc.Value, to string) object {
	var o object
	for key, member := range config.Members() {
		switch {
		case key.Is("taskId") || key.Is("tenant"):
		case key.Is("authentication") && member.Kind() == jsondoc.Object:
			o = o.raw("authentication", convertAuthentication(member, to))
		default:
			o = o.raw(key.Str(), member.Raw())
		}
	}
	return o
}

// convertAuthentication keeps the first of 0.3's schemes, as 1.0 has room for one.
func convertAuthentication(auth jsondoc.Value, to string) []byte {
	o := membersExcept(auth, "scheme", "schemes")
	schemes := append(slices.Collect(auth.Get("schemes").Elems()), auth.Get("scheme"))
	if to == v03 {
		return o.raw("schemes", array([][]byte{schemes[0].Raw()})).bytes()
	}
	return o.raw("scheme", schemes[0].Raw()).bytes()
}

// convertTaskPush converts a config with its task, which 0.3 nests and 1.0 does not.
func convertTaskPush(v jsondoc.Value, to string) []byte {
	if to == v03 {
		return object{}.raw("taskId", v.Get("taskId").Raw()).raw("pushNotificationConfig", pushMembers(v, to).bytes()).bytes()
	}
	return append(membersExcept(v, "pushNotificationConfig"), pushMembers(v.Get("pushNotificationConfig"), to)...).bytes()
}

func convertPushResult(op operation, result jsondoc.Value, to string) []byte {
	switch op {
	case opDeletePush:
		return []byte(word{"{}", "null"}.in(to))
	case opListPush:
		var configs [][]byte
		for config := range cmp.Or(result.Get("configs"), result).Elems() {
			configs = append(configs, convertTaskPush(config, to))
		}
		if to == v03 {
			return array(configs)
		}
		return object{}.raw("configs", array(configs)).bytes()
	default:
		return convertTaskPush(result, to)
	}
}

// convertNotification converts a webhook's body unless it is in that version
// already, or in neither. A webhook of 0.3 expects a task, so a status update
// becomes one.
func convertNotification(body jsondoc.Value, to string) (jsondoc.Value, error) {
	tagged, _ := untag(body)
	wrapped, _ := unwrap(body)
	if to == v10 && tagged == (word{}) || to == v03 && wrapped == (word{}) {
		return body, nil
	}
	body, err := body.With(camelCased(body, nil)...)
	if err != nil {
		return body, err
	}
	if update := body.Get("statusUpdate"); to == v03 && update.Exists() {
		task := membersExcept(update, "taskId", "id").raw("id", update.Get("taskId").Raw())
		body = jsondoc.MustParse(object{}.raw("task", task.bytes()).bytes())
	}
	return convertEvent(body, to)
}

func membersExcept(v jsondoc.Value, keys ...string) object {
	var o object
	for key, member := range v.Members() {
		if !slices.ContainsFunc(keys, key.Is) {
			o = o.raw(key.Str(), member.Raw())
		}
	}
	return o
}
