package config

import (
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

func TestDeploymentExamplesHoldValidConfigs(t *testing.T) {
	const folder = "../../examples/deploy/"
	compose, err := os.ReadFile(folder + "crosswire.yaml")
	if err != nil {
		t.Fatal(err)
	}
	manifest, err := os.ReadFile(folder + "kubernetes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var configMap struct{ Data map[string]string }
	if err := yaml.Unmarshal(manifest, &configMap); err != nil {
		t.Fatal(err)
	}
	secrets := map[string]string{"DB_PASSWORD": "a", "STATE_KEY": strings.Repeat("5c", 32), "METRICS_TOKEN": "b", "SUPPORT_TOKEN": "c"}
	for _, text := range []string{string(compose), configMap.Data["crosswire.yaml"]} {
		c, err := Parse([]byte(text), "", func(name string) (string, bool) {
			value, ok := secrets[name]
			return value, ok
		})
		if err != nil || !strings.HasPrefix(c.State, "postgres://") {
			t.Errorf("%v in:\n%s", err, text)
		}
	}
}
