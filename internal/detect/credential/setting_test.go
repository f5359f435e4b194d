package credential

import "testing"

func TestADevelopmentPasswordIsNoSecretSetting(t *testing.T) {
	for value, want := range map[string]int{"wordpress": 0, "minioadmin": 0, "test1234": 0, "postgres": 0, "Summer2024!": 1, "correcthorsebattery": 1} {
		if got := Settings([]byte("DB_PASSWORD=" + value + "\n")); len(got) != want {
			t.Errorf("%s gives %d secrets, want %d", value, len(got), want)
		}
	}
}
